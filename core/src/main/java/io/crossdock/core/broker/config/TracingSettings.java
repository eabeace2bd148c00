package io.crossdock.core.broker.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import io.crossdock.api.Settings;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The settings of the export of spans to OpenTelemetry. */
public final class TracingSettings {
    private static final SettingGroup GROUP = new SettingGroup();

    public static final Setting<String> ENDPOINT = GROUP.text(
            "tracing.endpoint",
            "",
            "The URL of an OTLP/HTTP collector, such as http://collector:4318. It turns spans on.");
    public static final Setting<String> HEADERS = GROUP.secret(
            "tracing.headers", "Sent to the collector, as NAME=VALUE,NAME=VALUE with the values percent-encoded.");
    public static final Setting<String> SERVICE =
            GROUP.text("tracing.serviceName", "crossdock", "The spans' service.name.");
    public static final Setting<Duration> TIMEOUT =
            GROUP.duration("tracing.timeout", "10s", "How long the collector may take to answer.");
    public static final Setting<Long> BUFFER = GROUP.size(
            "tracing.buffer",
            "0",
            "Memory for the spans that wait for the collector. Zero is a 64th of the heap, up to 32 MiB.");

    private TracingSettings() {}

    public static List<Setting<?>> all() {
        return GROUP.all();
    }

    /** Throws a refusal for settings that could never work. */
    public static void check(Settings settings) {
        endpoint(settings);
        headers(settings);
        if (settings.get(TIMEOUT).isZero() || settings.get(SERVICE).isBlank()) {
            throw Refusal.invalid("tracing.timeout and tracing.serviceName cannot be zero or empty");
        }
    }

    /** Null if there is none. A URL without a path gets OTLP's usual one. */
    public static @Nullable URI endpoint(Settings settings) {
        String text = settings.get(ENDPOINT);
        if (text.isEmpty()) {
            return null;
        }
        Refusal malformed = Refusal.invalid(
                "tracing.endpoint: it must be http://HOST:PORT or https://HOST:PORT, with any login in tracing.headers");
        try {
            URI url = new URI(text);
            if (!text.matches("https?://[^@]*") || url.getHost() == null || url.getPort() > 65_535) {
                throw malformed;
            }
            return url.getRawPath().length() > 1 ? url : url.resolve("/v1/traces");
        } catch (URISyntaxException e) {
            throw malformed;
        }
    }

    /** The error quotes nothing, since the values are secrets. */
    public static Map<String, String> headers(Settings settings) {
        Map<String, String> headers = new LinkedHashMap<>();
        Refusal malformed =
                Refusal.invalid("tracing.headers: it must be NAME=VALUE,NAME=VALUE, with values in printable ASCII");
        for (String pair : settings.get(HEADERS).split(",", -1)) {
            if (pair.isBlank()) {
                continue;
            } else if (!pair.matches("\\s*[\\w.-]+\\s*=([^%]|%\\p{XDigit}{2})*+")) {
                throw malformed;
            }
            String[] parts = pair.split("=", 2);
            // A plus is itself here, as in Base64.
            String value = URLDecoder.decode(parts[1].strip().replace("+", "%2B"), UTF_8);
            if (!value.matches("\\p{Print}*")) {
                throw malformed;
            }
            headers.put(parts[0].strip(), value);
        }
        return headers;
    }
}
