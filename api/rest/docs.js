// The viewer's validator is a service on another host, so it is off.
SwaggerUIBundle({ url: "openapi.json", dom_id: "#api", validatorUrl: null });
