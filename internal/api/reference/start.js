fetch("openapi.json").then(answer => answer.json()).then(spec => {
  // "Try it out" goes to the server of this page, which need not be the short domain.
  spec.servers = [{ url: new URL("..", location.href).href.replace(/\/$/, "") }];
  SwaggerUIBundle({ spec, dom_id: "#reference", deepLinking: true, validatorUrl: null });
});
