FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
RUN CGO_ENABLED=0 go build -trimpath -o /hop ./cmd/hop && mkdir -m 700 /data /temporary

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /hop /hop
COPY --from=build --chown=65532:65532 /data /data
COPY --from=build --chown=65532:65532 /temporary /tmp
USER 65532:65532
ENV HOP_DATA=/data HOP_LISTEN=:8080
EXPOSE 8080
ENTRYPOINT ["/hop"]
CMD ["serve"]
