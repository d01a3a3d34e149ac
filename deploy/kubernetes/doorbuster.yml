# Two doors, and two to four workers. Bring your own MySQL, Redis and ingress.
# Build the image from the Dockerfile, push it, and name it below. Then:
#
#   kubectl create secret generic doorbuster --from-env-file=doorbuster.env
#   kubectl apply -f doorbuster.yml
#
# doorbuster.env has DOORBUSTER_MYSQL_DSN, DOORBUSTER_REDIS_URL, the keys, and any
# other settings. Only the service "doorbuster" may face the public.
apiVersion: apps/v1
kind: Deployment
metadata: {name: doorbuster-door}
spec:
  replicas: 2 # raise it before a sale: no autoscaler is as quick as a crowd
  selector:
    matchLabels: {app: doorbuster, role: door}
  template:
    metadata:
      labels: {app: doorbuster, role: door}
    spec:
      terminationGracePeriodSeconds: 20
      containers:
        - name: door
          image: doorbuster:0.1.0
          args: [api, "--listen=:8080", "--admin-listen=:8081", --drain=5s]
          envFrom: [{secretRef: {name: doorbuster}}]
          ports: [{name: door, containerPort: 8080}, {name: admin, containerPort: 8081}]
          # The admin listener answers for the process, and is not behind the crowd.
          livenessProbe: {httpGet: {path: /healthz, port: admin}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: admin}, periodSeconds: 2, timeoutSeconds: 2}
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext: {runAsNonRoot: true, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: doorbuster-worker}
spec:
  selector:
    matchLabels: {app: doorbuster, role: worker}
  template:
    metadata:
      labels: {app: doorbuster, role: worker}
    spec:
      terminationGracePeriodSeconds: 20
      containers:
        - name: worker
          image: doorbuster:0.1.0
          args: [worker, "--admin-listen=:8081"]
          envFrom: [{secretRef: {name: doorbuster}}]
          ports: [{name: admin, containerPort: 8081}]
          livenessProbe: {httpGet: {path: /healthz, port: admin}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: admin}}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext: {runAsNonRoot: true, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: doorbuster-worker}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: doorbuster-worker}
  minReplicas: 2
  maxReplicas: 4
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: doorbuster-door}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: doorbuster, role: door}
---
apiVersion: v1
kind: Service
metadata: {name: doorbuster}
spec:
  selector: {app: doorbuster, role: door}
  ports: [{name: door, port: 80, targetPort: door}]
---
# On the workers, so that exports and audits take nothing from the doors.
apiVersion: v1
kind: Service
metadata: {name: doorbuster-admin}
spec:
  selector: {app: doorbuster, role: worker}
  ports: [{name: admin, port: 8081, targetPort: admin}]
