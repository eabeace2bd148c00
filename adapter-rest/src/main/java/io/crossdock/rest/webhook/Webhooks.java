package io.crossdock.rest.webhook;

import io.crossdock.api.Job;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.ResourceKind;
import io.crossdock.api.Session;
import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.TypedNames;
import io.crossdock.api.kit.Trust;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The kind of resource that pushes a queue's messages to an HTTP endpoint. */
public final class Webhooks implements ResourceKind {
    public static final String KIND = "webhooks";

    private static final SettingGroup GROUP = new SettingGroup();
    static final Setting<String> QUEUE = GROUP.text("queue", "", "The queue to push from.");
    static final Setting<String> URL =
            GROUP.text("url", "", "Where to post. In its path or query, {NAME} is that property.");
    static final Setting<String> SECRET = GROUP.secret("secret", "Signs each request.");
    static final Setting<Integer> CONCURRENCY =
            GROUP.integer("concurrency", 8, 1, 1_000, "The most requests at a time.");
    static final Setting<Duration> TIMEOUT =
            GROUP.duration("timeout", "30s", "The time for one request and its response.");
    static final Setting<Duration> BACKOFF =
            GROUP.duration("backoff", "1s", "The wait after a first failure. It doubles.");
    static final Setting<Duration> MAX_BACKOFF =
            GROUP.duration("maxBackoff", "10m", "The longest wait, also under Retry-After.");
    static final Setting<String> TRUST = GROUP.text("trust", "", "Certificates to trust under TLS, in PEM form.");
    static final Setting<Boolean> PAUSED = GROUP.flag("paused", false, "Keep the definition, but push nothing.");

    private static final Pattern HEADER = Pattern.compile(
            "(?i)(?!host:|content-|transfer-encoding:|connection:|crossdock-|webhook-)[a-z0-9_-]+:[ -~]*");

    @Override
    public String name() {
        return KIND;
    }

    @Override
    public List<Setting<?>> settings() {
        return GROUP.all();
    }

    @Override
    public String mapField() {
        return "headers";
    }

    @Override
    public void check(String name, Settings settings) {
        new WebhookRequest(name, settings, mapIn(settings));
        TypedNames.checkQueue(settings.get(QUEUE));
        Trust.check(settings.get(TRUST), "http", settings.get(URL).startsWith("https:"));
        mapIn(settings).forEach((header, value) -> {
            if (header.contains(":") || !HEADER.matcher(header + ":" + value).matches()) {
                throw Refusal.invalid(
                        "headers: " + Text.quote(header) + " is the broker's own, or is not plain ASCII on one line");
            }
        });
        if (settings.get(QUEUE).isEmpty() || settings.get(TIMEOUT).isZero()) {
            throw Refusal.invalid("a webhook needs a queue, and a timeout above zero");
        }
    }

    @Override
    public String sourceQueue(String name, Settings settings) {
        return settings.get(QUEUE);
    }

    @Override
    public Future<?> prepare(Session session, String name, Settings settings) {
        return session.queues().declare(QueueSpec.named(settings.get(QUEUE)));
    }

    @Override
    public Optional<Job> newJob(String name, Settings settings, Job.Context context) {
        return settings.get(PAUSED)
                ? Optional.empty()
                : Optional.of(new Webhook(settings, new WebhookRequest(name, settings, mapIn(settings)), context));
    }
}
