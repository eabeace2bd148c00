package io.crossdock.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.Refusal;
import io.crossdock.api.Topic;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Failure;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.codec.JsonForm;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ConnectException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.net.UnknownHostException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;

/**
 * Calls the REST API, and turns every error into a {@link Failure}. It uses HttpURLConnection, which starts much sooner
 * than the JDK's newer client.
 */
public final class RestClient {
    private static final int CONNECT_TIMEOUT_MILLIS = 10_000;
    private static final int ANSWER_TIMEOUT_MILLIS = 120_000;
    private static final int MAX_PROBLEM_BYTES = 4 << 20;
    private static final Pattern MISSING =
            Pattern.compile("there is no (queue|log|user|namespace|share|exchange) '[^']*'");

    static {
        // HttpURLConnection would otherwise repeat a POST whose answer was lost, and so send a message twice.
        System.setProperty("sun.net.http.retryPost", "false");
    }

    private final String base;
    private final @Nullable String credentials;
    private final @Nullable SSLContext trust;

    private final @Nullable String namespace;

    RestClient(String base, @Nullable String credentials, @Nullable SSLContext trust, @Nullable String namespace) {
        this.trust = trust;
        this.base = base;
        this.credentials = credentials;
        this.namespace = namespace;
    }

    /** The same login, in another namespace. */
    public RestClient in(String other) {
        return new RestClient(base, credentials, trust, other);
    }

    public static String path(Address address) {
        if (address instanceof Address.Exchange) {
            throw Refusal.invalid("the command line cannot reach an exchange; mount it at a topic with amqp.mounts");
        }
        String kind = address instanceof Topic ? "topics" : address instanceof Address.Queue ? "queues" : "logs";
        return "/v1/" + kind + "/" + encode(address.name());
    }

    public static String sendPath(Address to) {
        return path(to) + (to instanceof Topic ? "" : to instanceof Address.Queue ? "/messages" : "/records");
    }

    /** The text to append to a query, which is empty if there is no value. */
    public static String parameter(String name, @Nullable Object value) {
        return value == null ? "" : "&" + name + "=" + encode(value.toString());
    }

    /** An answer without a body is an empty object. */
    public Map<String, ?> post(String path, byte[] json) {
        return send("POST", path, json);
    }

    public Map<String, ?> get(String path) {
        return send("GET", path, null);
    }

    public void download(String path, OutputStream out) {
        try (InputStream in = answer(open(path, ANSWER_TIMEOUT_MILLIS))) {
            in.transferTo(out);
        } catch (IOException e) {
            throw lost(e);
        }
    }

    Map<String, ?> send(String method, String path, byte @Nullable [] json) {
        return send(method, path, json, ANSWER_TIMEOUT_MILLIS);
    }

    public Map<String, ?> send(String method, String path, byte @Nullable [] json, int timeoutMillis) {
        try {
            HttpURLConnection http = open(path, timeoutMillis);
            http.setRequestProperty("Accept", JsonForm.MEDIA_TYPE + ", */*");
            http.setRequestMethod(method);
            if (json != null) {
                http.setRequestProperty("Content-Type", JsonForm.MEDIA_TYPE);
                http.setDoOutput(true);
                try (OutputStream out = http.getOutputStream()) {
                    out.write(json);
                }
            }
            try (InputStream in = answer(http)) {
                byte[] body = in.readAllBytes();
                return body.length == 0 ? Map.of() : Json.object(Json.parse(body), "the answer");
            }
        } catch (IOException e) {
            throw lost(e);
        } catch (Refusal notJson) {
            throw notCrossdock("something other than JSON");
        }
    }

    InputStream events(String path) {
        try {
            HttpURLConnection http = open(path, 0);
            InputStream in = answer(http);
            if (!String.valueOf(http.getContentType()).startsWith("text/event-stream")) {
                throw notCrossdock("something other than events");
            }
            return in;
        } catch (IOException e) {
            throw lost(e);
        }
    }

    Failure lost(IOException cause) {
        if (cause instanceof SSLHandshakeException) {
            return new Failure(
                    Exit.UNREACHABLE, "TLS to " + base + " failed, and --ca-file may help: " + cause.getMessage());
        }
        if (cause instanceof ConnectException || cause instanceof UnknownHostException) {
            return new Failure(
                    Exit.UNREACHABLE,
                    "no broker answers at " + base
                            + "; start one with 'crossdock serve', or name it with --url or CROSSDOCK_URL");
        }
        return new Failure(Exit.UNREACHABLE, "lost the connection to " + base + ": " + cause.getMessage());
    }

    /** Turns the broker's problem document into a failure. */
    static Failure refused(Map<String, ?> problem) {
        String detail = String.valueOf(problem.get("detail"));
        if (problem.get("results") instanceof List<?> results) {
            long taken = results.stream()
                    .filter(result -> !Json.object(result, "a result").containsKey("status"))
                    .count();
            detail += results.size() > 1 ? " (" + taken + " of the last " + results.size() + " were accepted)" : "";
        }
        if (Objects.equals(problem.get("reason"), "no-responder")) {
            return new Failure(Exit.NO_REPLY, detail + "; 'crossdock explain' shows what nearly does");
        }
        if (Objects.equals(problem.get("reason"), "node-leaving")) {
            return new Failure(Exit.UNREACHABLE, "lost the connection: " + detail);
        }
        return switch (problem.get("status") instanceof Integer status ? status : 0) {
            case 400 -> Failure.usage(detail);
            case 401 -> new Failure(Exit.DENIED, detail + "; log in with --user and CROSSDOCK_PASSWORD");
            case 403 -> new Failure(Exit.DENIED, detail);
            case 404, 410 -> new Failure(Exit.NOT_FOUND, detail + whereToLook(detail));
            case 429, 503 -> new Failure(Exit.BUSY, detail + "; try again later", problem);
            case 504 -> new Failure(Exit.NO_REPLY, detail);
            default -> new Failure(Exit.FAILED, detail);
        };
    }

    private static String whereToLook(String detail) {
        Matcher missing = MISSING.matcher(detail);
        return missing.matches() ? "; 'crossdock " + missing.group(1) + " list' shows those that exist" : "";
    }

    private HttpURLConnection open(String path, int timeoutMillis) throws IOException {
        HttpURLConnection http =
                (HttpURLConnection) URI.create(base + path).toURL().openConnection();
        http.setConnectTimeout(CONNECT_TIMEOUT_MILLIS);
        http.setReadTimeout(timeoutMillis);
        http.setInstanceFollowRedirects(false);
        http.setRequestProperty("User-Agent", "crossdock");
        if (trust != null && http instanceof HttpsURLConnection https) {
            https.setSSLSocketFactory(trust.getSocketFactory());
        }
        if (namespace != null) {
            http.setRequestProperty("Crossdock-Namespace", namespace);
        }
        if (credentials != null) {
            http.setRequestProperty(
                    "Authorization", "Basic " + Base64.getEncoder().encodeToString(credentials.getBytes(UTF_8)));
        }
        return http;
    }

    private InputStream answer(HttpURLConnection http) throws IOException {
        int status = http.getResponseCode();
        if (status / 100 == 2) {
            return http.getInputStream();
        }
        try (InputStream problem = http.getErrorStream()) {
            if (problem == null || !String.valueOf(http.getContentType()).startsWith("application/problem+json")) {
                throw notCrossdock("the status " + status);
            }
            throw refused(Json.object(Json.parse(problem.readNBytes(MAX_PROBLEM_BYTES)), "the answer"));
        }
    }

    private Failure notCrossdock(String what) {
        return new Failure(Exit.UNREACHABLE, base + " answered with " + what + "; is it Crossdock's HTTP port?");
    }

    public static String encode(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }
}
