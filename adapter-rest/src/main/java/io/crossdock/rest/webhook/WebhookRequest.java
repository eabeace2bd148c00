package io.crossdock.rest.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Delivery;
import io.crossdock.api.Digests;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import io.crossdock.rest.codec.Fields;
import io.crossdock.rest.codec.HeaderForm;
import io.crossdock.rest.codec.Percent;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.util.Base64;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns a message into a webhook's request, signed as the Standard Webhooks specification says. */
final class WebhookRequest {
    private static final Pattern URL = Pattern.compile("(https?://[^/?#{}@\\\\\\s]+)([/?][!-~&&[^#]]*)?");
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{([^{}]+)}");
    private static final String BASE64_SECRET = "whsec_";

    /** A request that is ready to send. */
    record Signed(RequestOptions options, byte[] body) {}

    private final String name;
    private final URI origin;
    private final String target;
    private final byte[] key;
    private final Map<String, String> fixedHeaders;

    /** Throws a refusal for a bad URL or secret. */
    WebhookRequest(String name, Settings settings, Map<String, String> fixedHeaders) {
        this.name = name;
        this.fixedHeaders = fixedHeaders;
        Matcher url = URL.matcher(settings.get(Webhooks.URL));
        origin = origin(url.matches() ? url.group(1) : "");
        String rest = Objects.requireNonNullElse(url.group(2), "");
        target = rest.startsWith("/") ? rest : "/" + rest;
        String secret = settings.get(Webhooks.SECRET);
        key = secret.startsWith(BASE64_SECRET)
                ? Fields.base64("secret", secret.substring(BASE64_SECRET.length()))
                : secret.getBytes(UTF_8);
    }

    private static URI origin(String text) {
        Refusal bad = Refusal.invalid(
                "url: it must be http://HOST/PATH or https://HOST/PATH in ASCII, with no login, and no {NAME} before the path");
        try {
            URI origin = new URI(text);
            if (origin.getHost() == null || origin.getPort() > 65_535) {
                throw bad;
            }
            return origin;
        } catch (URISyntaxException e) {
            throw bad;
        }
    }

    /** Throws a refusal if the message can never be sent. */
    Signed sign(AdapterHost host, Message message, Delivery delivery, int failures, long nowMillis) {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        byte[] body = HeaderForm.deliver(host, message, Map.of("failures", failures), headers);
        // The endpoint replies in its response, so it is not given the reply address.
        headers.remove(HeaderForm.headerName("replyTo"));
        String id = "msg_" + Digests.fingerprint(name, delivery.sequence(), message.timestampMillis(), body);
        String seconds = String.valueOf(nowMillis / 1_000);
        headers.set("User-Agent", "Crossdock").set("webhook-id", id).set("webhook-timestamp", seconds);
        fixedHeaders.forEach(headers::set);
        if (key.length > 0) {
            byte[] signature = Digests.hmac(key, (id + "." + seconds + ".").getBytes(UTF_8), body);
            headers.set("webhook-signature", "v1," + Base64.getEncoder().encodeToString(signature));
        }
        boolean tls = origin.getScheme().equals("https");
        return new Signed(
                new RequestOptions()
                        .setMethod(HttpMethod.POST)
                        .setSsl(tls)
                        .setHost(origin.getHost().replaceAll("[\\[\\]]", ""))
                        .setPort(origin.getPort() >= 0 ? origin.getPort() : tls ? 443 : 80)
                        .setURI(PLACEHOLDER.matcher(target).replaceAll(found -> filled(message, found.group(1))))
                        .setFollowRedirects(false)
                        .setHeaders(headers),
                body);
    }

    /** Fills a placeholder. The value is percent-encoded, so that it stays inside its segment or parameter. */
    private static String filled(Message message, String property) {
        String value = Values.text(message.content().property(property));
        if (value.isEmpty() || value.equals(".") || value.equals("..")) {
            throw Refusal.invalid(
                    "the URL needs the property " + Text.quote(property) + ", which is missing, empty or only dots");
        }
        return Percent.encode(
                value.getBytes(UTF_8),
                c -> c > 0 && c < 0x80 && (Character.isLetterOrDigit(c) || "-_.".indexOf(c) >= 0));
    }
}
