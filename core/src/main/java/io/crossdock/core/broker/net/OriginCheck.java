package io.crossdock.core.broker.net;

import io.crossdock.api.Text;
import io.netty.util.NetUtil;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.net.HostAndPort;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps web pages of other origins from using the HTTP port through a visitor's browser. A page that rebinds its own name
 * to the broker's address passes as the same origin, so while there are no logins, only known host names are served.
 */
record OriginCheck(BooleanSupplier anyHost, List<String> hosts, List<String> origins) {
    /** Why the request is refused, or null. */
    @Nullable
    String problem(HttpServerRequest request) {
        HostAndPort authority = request.authority();
        String host = request.getHeader("Host");
        if (!anyHost.getAsBoolean() && host != null && (authority == null || !isKnown(authority.host()))) {
            return "the host " + Text.quote(host) + " is not served; add it to http.allowedHosts";
        }
        String origin = request.getHeader("Origin");
        if (origin != null && origins.stream().anyMatch(origin::equalsIgnoreCase)) {
            return null;
        }
        if (origin != null
                && !origin.equalsIgnoreCase("http://" + host)
                && !origin.equalsIgnoreCase("https://" + host)) {
            return "pages from " + Text.quote(origin) + " may not use this broker; add it to http.allowedOrigins";
        }
        // An image or a script is fetched without an Origin.
        String site = request.getHeader("Sec-Fetch-Site");
        boolean foreign = "cross-site".equals(site) || "same-site".equals(site);
        return foreign && origin == null && !"document".equals(request.getHeader("Sec-Fetch-Dest"))
                ? "pages from other origins may not use this broker"
                : null;
    }

    /**
     * Lets the page of an allowed origin read the answer, and returns whether the request is a preflight. The page must
     * send its own Authorization header, since a login that the browser remembers is not admitted.
     */
    boolean answerCors(HttpServerRequest request) {
        String origin = request.getHeader("Origin");
        if (origin == null || origins.stream().noneMatch(origin::equalsIgnoreCase)) {
            return false;
        }
        HttpServerResponse response = request.response()
                .putHeader("Access-Control-Allow-Origin", origin)
                .putHeader("Access-Control-Expose-Headers", "*")
                .putHeader("Vary", "Origin");
        if (!request.method().equals(HttpMethod.OPTIONS)
                || request.getHeader("Access-Control-Request-Method") == null) {
            return false;
        }
        response.putHeader("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
                .putHeader("Access-Control-Max-Age", "3600")
                .putHeader(
                        "Access-Control-Allow-Headers",
                        Objects.requireNonNullElse(request.getHeader("Access-Control-Request-Headers"), "*"));
        return true;
    }

    private boolean isKnown(String host) {
        return host.equalsIgnoreCase("localhost")
                || NetUtil.isValidIpV4Address(host)
                || NetUtil.isValidIpV6Address(host)
                || hosts.stream().anyMatch(host::equalsIgnoreCase);
    }
}
