package io.crossdock.rest.admin;

import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.rest.http.Call;
import io.crossdock.rest.http.Endpoint;
import io.crossdock.rest.http.Problem;
import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerResponse;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** ETag, If-Match and If-None-Match for the routes of one definition, so that a stale edit neither overwrites nor revives it. */
public final class Conditions {
    private static final Pattern OF_ONE = Pattern.compile(
            "/v1/(queues|logs|exchanges|users|roles|namespaces|shares|bridges|webhooks|schemas|policies|operator-policies)/\\{name}(/settings)?");

    private Conditions() {}

    /** Any other endpoint is returned as it is. */
    public static Endpoint addTo(Endpoint endpoint) {
        Matcher path = OF_ONE.matcher(endpoint.path());
        if (!path.matches()) {
            return endpoint;
        }
        String kind = path.group(1);
        Endpoint.Action plain = endpoint.action();
        Endpoint.Action action = endpoint.method().equals(HttpMethod.GET)
                ? call -> tag(call, kind, plain)
                : call -> guard(call, kind, plain);
        return new Endpoint(endpoint.method(), endpoint.path(), endpoint.query(), action);
    }

    /** The version is read first. If the description is newer than that, the next edit is refused, which is the safe mistake. */
    private static Future<?> tag(Call call, String kind, Endpoint.Action describe) {
        String version = call.admin().versionOf(kind, call.path("name"));
        HttpServerResponse response = call.routing().response();
        call.routing().addHeadersEndHandler(ending -> {
            if (version != null && response.getStatusCode() == 200) {
                response.putHeader(HttpHeaders.ETAG, '"' + version + '"');
            }
        });
        return describe.run(call);
    }

    private static Future<?> guard(Call call, String kind, Endpoint.Action change) {
        String wanted = call.request().getHeader(HttpHeaders.IF_MATCH);
        String unwanted = call.request().getHeader(HttpHeaders.IF_NONE_MATCH);
        if (wanted == null && unwanted == null) {
            return change.run(call);
        }
        String name = call.path("name");
        AdminSession session = call.admin();
        if (kind.equals("queues")
                && name.startsWith(QueueSpec.RESERVED_PREFIX)
                && session.versionOf(kind, name) == null) {
            throw new Problem(
                    412, "stale", Text.quote(name) + " has no version, since it is gone or is a client's own");
        }
        AtomicBoolean failed = new AtomicBoolean();
        session.changeOnlyIf(() -> {
            String why = whyNot(session.versionOf(kind, name), wanted, unwanted);
            if (why != null) {
                failed.set(true);
                throw Refusal.conflict(Text.quote(name) + why);
            }
        });
        return change.run(call)
                .recover(failure -> Future.failedFuture(
                        failed.get()
                                ? new Problem(
                                        412, "stale", Refusal.from(failure).detail())
                                : failure));
    }

    private static @Nullable String whyNot(
            @Nullable String version, @Nullable String wanted, @Nullable String unwanted) {
        if (wanted != null && !lists(wanted, version)) {
            return (version == null ? " has been deleted" : " has been changed")
                    + " since it was read, so nothing was done";
        }
        return unwanted != null && lists(unwanted, version) ? " exists already" : null;
    }

    /** A proxy that compresses an answer marks its tag as weak, and the version is the same all the same. */
    private static boolean lists(String header, @Nullable String version) {
        return version != null && (header.strip().equals("*") || header.contains('"' + version + '"'));
    }
}
