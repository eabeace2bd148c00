package io.crossdock.core.broker.security.token;

import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.core.broker.config.SecuritySettings;
import io.crossdock.core.broker.security.FailedLogins;
import io.netty.util.NetUtil;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/** Fetches an issuer's documents (OpenID Connect Discovery 1.0), within bounds of time and size. Its methods block. */
final class Discovery {
    private static final int MAX_DOCUMENT_BYTES = 1 << 20;

    private final String issuer;
    private final boolean plain;
    private final Supplier<SSLSocketFactory> tls;
    private final int timeoutMillis;

    Discovery(Settings settings, Supplier<SSLSocketFactory> tls) {
        this.tls = tls;
        issuer = settings.get(SecuritySettings.OIDC_ISSUER);
        timeoutMillis = (int) Math.min(
                Integer.MAX_VALUE, settings.get(SecuritySettings.OIDC_TIMEOUT).toMillis());
        URI url = safeUrl(issuer, true);
        if (url == null || url.getRawQuery() != null) {
            throw Refusal.invalid("oidc.issuer: must be an https:// URL with no query; http:// is only for loopback");
        }
        plain = url.getScheme().equals("http");
    }

    /** Null unless nobody on the network could answer in the server's place. */
    private static @Nullable URI safeUrl(String text, boolean orLoopback) {
        try {
            URI url = new URI(text);
            if (url.getHost() == null || url.getRawUserInfo() != null || url.getRawFragment() != null) {
                return null;
            }
            InetAddress address = NetUtil.createInetAddressFromIpAddressString(url.getHost());
            boolean loopback = address == null ? url.getHost().equals("localhost") : address.isLoopbackAddress();
            return "https".equals(url.getScheme()) || (orLoopback && loopback && "http".equals(url.getScheme()))
                    ? url
                    : null;
        } catch (URISyntaxException malformed) {
            return null;
        }
    }

    JsonObject configuration() throws IOException {
        JsonObject document = get(URI.create(issuer.replaceFirst("/$", "") + "/.well-known/openid-configuration"));
        if (!issuer.equals(document.getValue("issuer"))) {
            throw new IOException("its discovery document is for the issuer "
                    + Text.quote(String.valueOf(document.getValue("issuer"))));
        }
        return document;
    }

    /** Null if the document has no such field, or its URL is less safe than the issuer's. */
    @Nullable
    URI endpoint(JsonObject configuration, String field) {
        return configuration.getValue(field) instanceof String text ? safeUrl(text, plain) : null;
    }

    JsonObject keys(JsonObject configuration) throws IOException {
        URI url = endpoint(configuration, "jwks_uri");
        if (url == null) {
            throw new IOException("its discovery document has no https:// URL as jwks_uri");
        }
        return get(url);
    }

    private JsonObject get(URI url) throws IOException {
        HttpURLConnection request = (HttpURLConnection) url.toURL().openConnection();
        if (request instanceof HttpsURLConnection secure) {
            secure.setSSLSocketFactory(tls.get());
        }
        request.setConnectTimeout(timeoutMillis);
        request.setReadTimeout(timeoutMillis);
        request.setInstanceFollowRedirects(false);
        request.setRequestProperty("Accept", "application/json, application/jwk-set+json");
        // The read timeout starts afresh with each byte, so a head that trickles in would hold the thread for ever.
        CompletableFuture<Boolean> inTime =
                new CompletableFuture<Boolean>().completeOnTimeout(false, 2L * timeoutMillis, TimeUnit.MILLISECONDS);
        inTime.thenAcceptAsync(answered -> {
            if (!answered) {
                request.disconnect();
            }
        });
        try {
            int status = request.getResponseCode();
            inTime.complete(true);
            if (status != HttpURLConnection.HTTP_OK) {
                throw new IOException(url + " answered " + status);
            }
            long deadlineMillis = FailedLogins.nowMillis() + timeoutMillis;
            InputStream in = request.getInputStream();
            Buffer body = Buffer.buffer();
            byte[] piece = new byte[8_192];
            for (int length = in.read(piece); length >= 0; length = in.read(piece)) {
                body.appendBytes(piece, 0, length);
                if (body.length() > MAX_DOCUMENT_BYTES || FailedLogins.nowMillis() > deadlineMillis) {
                    throw new IOException(url + " sends too much, or too slowly");
                }
            }
            return new JsonObject(body);
        } finally {
            inTime.complete(true);
            request.disconnect();
        }
    }
}
