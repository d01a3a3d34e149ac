# A Varnish configuration for Doorbuster's door. It caches the busiest public paths, and nothing else.
# docs/proxies.md explains how to start Varnish with this file.
vcl 4.1;

backend door {
    .host = "127.0.0.1";
    .port = "8080";
    # A long poll waits for up to 12 s before the door sends the first byte.
    .first_byte_timeout = 30s;
}

sub vcl_recv {
    # A request with a token or a key may get a response that is only for this caller, even on a public path.
    if (req.http.Authorization || (req.method != "GET" && req.method != "HEAD")) {
        return (pass);
    }
    if (req.url ~ "^/v1/calendar(\?.*)?$") {
        # The calendar is paged, so its query parameters must stay.
        unset req.http.Cookie;
        return (hash);
    }
    if (req.url !~ "^/(v1/sales/[a-z0-9-]+(/draw|/draw/list)?|kit/doorbuster\.(js|d\.ts))(\?.*)?$") {
        return (pass);
    }
    # The other public paths ignore query parameters and cookies. Removing them lets all visitors share one cached copy.
    set req.url = regsub(req.url, "\?.*", "");
    unset req.http.Cookie;
    return (hash);
}

sub vcl_backend_response {
    # Never send a copy that is older than the door allows. Buyers must see a new price or a resumed sale at once.
    set beresp.grace = 0s;
    if (beresp.status != 200 || beresp.http.Cache-Control !~ "^public") {
        # For the next second, send requests for this path straight to the door. Otherwise Varnish would send them one
        # after another, in the hope of a response that it may cache.
        set beresp.uncacheable = true;
        set beresp.ttl = 1s;
    }
    return (deliver);
}

sub vcl_backend_error {
    set beresp.http.Cache-Control = "private, no-store";
}
