package io.crossdock.rest.console;

import io.crossdock.api.admin.BrokerAdmin;
import io.crossdock.api.admin.SignOn;
import io.crossdock.rest.http.Responses;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.web.RoutingContext;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Serves the console's files from the class path. They hold no data, so they need no login. */
public final class ConsoleFiles {
    private static final String PREFIX = "/console/";
    private static final String SIGN_ON = "sign-on.json";
    private static final Pattern NAME = Pattern.compile("([a-z0-9-]+/)?[a-z0-9-]+\\.(js|css|svg)");

    /** Trusted types make the browser refuse any text that a script tries to turn into markup. */
    private static final String POLICY =
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'ISSUER; "
                    + "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

    private static final Map<String, String> LIBRARIES = Map.of(
            "lib/d3.js", "/META-INF/resources/webjars/d3/7.9.0/dist/d3.min.js",
            "lib/uplot.js", "/META-INF/resources/webjars/uplot/1.6.30/dist/uPlot.iife.min.js",
            "lib/uplot.css", "/META-INF/resources/webjars/uplot/1.6.30/dist/uPlot.min.css");
    private static final Map<String, String> TYPES =
            Map.of("html", "text/html", "js", "text/javascript", "css", "text/css", "svg", "image/svg+xml");

    private record Loaded(byte[] bytes, String tag) {}

    private final Map<String, Loaded> loaded = new ConcurrentHashMap<>();
    private final BrokerAdmin broker;

    public ConsoleFiles(BrokerAdmin broker) {
        this.broker = broker;
    }

    /** Passes on any request that is not for one of its files. */
    public void serve(RoutingContext context) {
        HttpServerRequest request = context.request();
        String path = String.valueOf(request.path());
        String name = path.equals("/") ? "index.html" : path.startsWith(PREFIX) ? path.substring(PREFIX.length()) : "";
        if (request.method().equals(HttpMethod.GET) && name.equals(SIGN_ON)) {
            sendSignOn(context);
            return;
        }
        if (!request.method().equals(HttpMethod.GET)
                || !(path.equals("/") || NAME.matcher(name).matches())) {
            context.next();
            return;
        }
        context.vertx()
                .executeBlocking(() -> Optional.ofNullable(loaded.computeIfAbsent(name, ConsoleFiles::load)), false)
                .onFailure(context::fail)
                .onSuccess(file -> file.ifPresentOrElse(found -> send(context, name, found), context::next));
    }

    private void sendSignOn(RoutingContext context) {
        SignOn signOn = broker.signOn();
        JsonObject document = signOn == null
                ? JsonObject.of()
                : JsonObject.of(
                        "issuer",
                        signOn.issuer(),
                        "authorizationEndpoint",
                        signOn.authorizationEndpoint().toString(),
                        "tokenEndpoint",
                        signOn.tokenEndpoint().toString(),
                        "clientId",
                        signOn.clientId(),
                        "scope",
                        signOn.scope());
        Responses.begin(context, 200, "application/json")
                .putHeader(HttpHeaders.CACHE_CONTROL, "no-store")
                .end(document.toBuffer());
    }

    /** The page redeems its code at the issuer, which is the one other host that it may call. */
    private String policy() {
        SignOn signOn = broker.signOn();
        URI token = signOn == null ? null : signOn.tokenEndpoint();
        return POLICY.replace("ISSUER", token == null ? "" : " " + token.getScheme() + "://" + token.getRawAuthority());
    }

    private static @Nullable Loaded load(String name) {
        try (InputStream in = ConsoleFiles.class.getResourceAsStream(LIBRARIES.getOrDefault(name, name))) {
            if (in == null) {
                return null;
            }
            byte[] bytes = in.readAllBytes();
            CRC32C hash = new CRC32C();
            hash.update(bytes);
            return new Loaded(bytes, "\"%x-%x\"".formatted(bytes.length, hash.getValue()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void send(RoutingContext context, String name, Loaded file) {
        boolean known = file.tag().equals(context.request().getHeader(HttpHeaders.IF_NONE_MATCH));
        String type = TYPES.get(name.substring(name.lastIndexOf('.') + 1)) + "; charset=utf-8";
        Responses.begin(context, known ? 304 : 200, type)
                .putHeader(Responses.SECURITY_POLICY, policy())
                .putHeader(HttpHeaders.CACHE_CONTROL, "no-cache")
                .putHeader(HttpHeaders.ETAG, file.tag())
                .putHeader("Referrer-Policy", "no-referrer")
                .end(known ? Buffer.buffer() : Buffer.buffer(file.bytes()));
    }
}
