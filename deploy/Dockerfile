FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
# With .git, from which Go takes the version.
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /hop ./cmd/hop && mkdir -m 700 /data /temporary
RUN deploy/notices >/NOTICES.txt

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /hop /NOTICES.txt /
COPY --from=build --chown=65532:65532 /data /data
COPY --from=build --chown=65532:65532 /temporary /tmp
USER 65532:65532
ENV HOP_DATA=/data HOP_LISTEN=:8080
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/hop"]
CMD ["serve"]
