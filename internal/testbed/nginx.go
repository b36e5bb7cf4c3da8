package testbed

import (
	"fmt"
	"strings"
)

// Nginx is a load balancer. It goes round its nodes on kept-alive connections,
// and as by default it never sends a POST or PATCH a second time.
type Nginx struct{ *Server }

// StartNginx balances over nodes, each a host and port. Settings go in the http block.
func StartNginx(nodes []string, options Options) (*Nginx, error) {
	program, err := find("nginx (nginx in Debian)", "nginx")
	if err != nil {
		return nil, err
	}
	s, err := newServer("nginx", options)
	if err != nil {
		return nil, err
	}
	var upstream strings.Builder
	for _, node := range nodes {
		// Nodes may restart faster than nginx would forgive them.
		fmt.Fprintf(&upstream, "server %s max_fails=0; ", node)
	}
	s.command = []string{program, "-p", s.dir, "-c", "nginx.conf", "-e", "stderr"}
	return &Nginx{s}, s.launch(func() error {
		return s.write("nginx.conf", fmt.Sprintf(`daemon off; master_process off; pid nginx.pid; error_log stderr;
			events { worker_connections 1024; }
			http {
				access_log off;
				client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
				%s
				upstream hop { %s keepalive 32; }
				server {
					listen %s;
					location / {
						proxy_pass http://hop;
						proxy_http_version 1.1;
						proxy_set_header Connection "";
						proxy_set_header Host $http_host;
						proxy_set_header X-Forwarded-For $remote_addr;
					}
				}
			}`, strings.Join(options.Settings, "\n"), &upstream, s.Address))
	})
}

// URL is where the load balancer listens.
func (n *Nginx) URL() string { return "http://" + n.Address }
