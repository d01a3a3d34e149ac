FROM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /doorbuster ./cmd/doorbuster
RUN go run ./scripts/notices "linux/$(go env GOARCH)" > /NOTICES.txt

# Alpine includes the root certificates that HTTPS requests need (webhooks, JWKS, mail and Stripe).
# It also includes wget, which the health checks use.
FROM alpine:3.22
COPY --from=build /doorbuster /usr/local/bin/doorbuster
COPY --from=build /NOTICES.txt /usr/share/doc/doorbuster/NOTICES.txt
USER 65532:65532
ENV DOORBUSTER_LISTEN=0.0.0.0:8080
EXPOSE 8080 8081 8082
ENTRYPOINT ["doorbuster"]
CMD ["serve"]
