# This example runs two doors, and two to four workers. You must provide MySQL, Redis and an ingress.
# Build the image from the Dockerfile, push it, and put its name in the "image" fields below. Then run:
#
#   kubectl create secret generic doorbuster --from-env-file=doorbuster.env
#   kubectl apply -f doorbuster.yml
#
# The file doorbuster.env must contain DOORBUSTER_MYSQL_DSN, DOORBUSTER_REDIS_URL, the keys, and any
# other settings. Expose only the service "doorbuster" to the public.
apiVersion: apps/v1
kind: Deployment
metadata: {name: doorbuster-door}
spec:
  replicas: 2 # Raise this number before a sale. Buyers arrive faster than an autoscaler can react.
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
          # The probes use the admin listener, so that they do not wait behind buyers' requests.
          # The admin listener reports the health of the whole process.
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
# The admin service points to the workers, so that exports and audits do not slow down the doors.
apiVersion: v1
kind: Service
metadata: {name: doorbuster-admin}
spec:
  selector: {app: doorbuster, role: worker}
  ports: [{name: admin, port: 8081, targetPort: admin}]
