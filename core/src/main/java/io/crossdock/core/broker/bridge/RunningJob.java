package io.crossdock.core.broker.bridge;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Job;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.ResourceKind;
import io.crossdock.api.Session;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.kit.NetworkErrors;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one definition's job running, an attempt at a time, and knows how it is doing. Owned by one loop.
 *
 * <p>It is {@code starting} until its first attempt has started, and then {@code running}, or {@code idle} if it is
 * paused. A running job may say that it is {@code blocked} or {@code retrying}, and later that it runs again. An attempt
 * that fails leaves it {@code retrying} until the next has started. Nothing follows {@code halted}.
 */
final class RunningJob {
    private static final Logger LOG = LoggerFactory.getLogger(RunningJob.class);
    private static final long FIRST_RETRY_MILLIS = 250;
    private static final long MAX_RETRY_MILLIS = 30_000;
    private static final long START_MILLIS = 60_000;
    private static final long STOP_MILLIS = 5_000;
    private static final int MAX_ERROR_CHARS = 500;

    /**
     * A job that holds memory which others need is restarted after this many stall time-outs. The number then doubles,
     * so that a slow peer still finishes.
     */
    private static final int FIRST_STALL_TIMEOUTS = 8;

    private static final int MAX_STALL_TIMEOUTS = 256;

    final ResourceKind kind;
    final String name;
    final Settings settings;
    private final AdapterHost host;
    private final Jobs.Budget budget;
    private final String siteId;
    private final Loop loop;
    private final Runnable changed;
    private final Map<String, Long> figures = new TreeMap<>();
    private final Set<String> loggedFigures = new HashSet<>();
    private final Map<Class<?>, Object> shared = new HashMap<>();
    private @Nullable Attempt attempt;
    private Future<?> ended;
    private String state = "starting";
    private String lastError = "";
    private long lastErrorMillis;
    private String lastLogged = "";
    private long quietUntilMillis;
    private long retryMillis = FIRST_RETRY_MILLIS;
    private int stallTimeouts = FIRST_STALL_TIMEOUTS;
    private boolean stopped;

    /** It starts once its predecessor has ended, so that two never run at once. */
    RunningJob(
            AdapterHost host,
            Jobs.Budget budget,
            String siteId,
            ResourceKind kind,
            String name,
            Settings settings,
            Future<?> predecessor,
            Runnable changed) {
        this.host = host;
        this.budget = budget;
        this.siteId = siteId;
        this.loop = host.currentLoop();
        this.kind = kind;
        this.name = name;
        this.settings = settings;
        this.changed = changed;
        ended = predecessor;
        predecessor.onComplete(gone -> loop.execute(this::begin));
    }

    Map<String, Object> status() {
        Map<String, Object> status = new LinkedHashMap<>();
        status.put("state", state);
        status.put("node", (long) host.cluster().self());
        status.putAll(figures);
        if (!lastError.isEmpty()) {
            status.put("lastError", lastError);
            status.put("lastErrorAt", Instant.ofEpochMilli(lastErrorMillis).toString());
        }
        return status;
    }

    private void begin() {
        if (!stopped) {
            attempt = new Attempt();
            attempt.start();
        }
    }

    Future<?> answer(String request) {
        Job job = attempt == null || attempt.over ? null : attempt.job;
        return job != null
                ? job.answer(request)
                : Future.failedFuture(
                        Refusal.unavailable("the job is " + state + (lastError.isEmpty() ? "" : ": " + lastError)));
    }

    Future<?> stop() {
        stopped = true;
        return attempt == null ? ended : attempt.end();
    }

    private void become(String next) {
        if (!state.equals(next)) {
            state = next;
            changed.run();
        }
    }

    /** An error that repeats is logged once, and errors that differ are logged at most once a second. */
    private void show(String error) {
        lastError = cleaned(error);
        lastErrorMillis = loop.nowMillis();
        if (!lastError.equals(lastLogged) && loop.steadyMillis() >= quietUntilMillis) {
            LOG.warn("{}/{}: {}", kind.name(), name, lastError);
            lastLogged = lastError;
            quietUntilMillis = loop.steadyMillis() + 1_000;
        }
        changed.run();
    }

    /** A library may quote its configuration in an error, so secrets are struck out. */
    private String cleaned(String error) {
        List<String> secrets = new ArrayList<>(kind.mapIn(settings).values());
        secrets.removeIf(value -> value.length() < 8);
        kind.settings().stream()
                .filter(setting -> setting.type() == Setting.Type.SECRET
                        && !settings.print(setting).isEmpty())
                .forEach(setting -> secrets.add(settings.print(setting)));
        String text = error;
        for (String secret : secrets) {
            text = text.replace(secret, "***");
        }
        text = NetworkErrors.reword(text);
        return Text.printable(text.substring(0, Math.min(text.length(), MAX_ERROR_CHARS)));
    }

    private static String describe(Throwable why) {
        Set<String> parts = new LinkedHashSet<>();
        Throwable cause = why;
        for (int depth = 0; cause != null && depth < 4; depth++, cause = cause.getCause()) {
            String part = cause.getMessage() == null ? cause.getClass().getSimpleName() : cause.getMessage();
            if (parts.stream().noneMatch(earlier -> earlier.contains(part))) {
                parts.add(part);
            }
        }
        return String.join(": ", parts);
    }

    private final class Attempt implements Job.Context {
        private final Session session = open();
        private final long startedMillis = loop.steadyMillis();
        private @Nullable Job job;
        private Future<?> prepared = Future.succeededFuture();
        private boolean troubled;
        private boolean over;

        void start() {
            budget.open(session, stallTimeouts, why -> {
                stallTimeouts = Math.min(MAX_STALL_TIMEOUTS, 2 * stallTimeouts);
                fail(why);
            });
            Loop.Timer limit =
                    loop.schedule(START_MILLIS, () -> fail(new TimeoutException("it did not start within a minute")));
            prepared = guarded(() -> kind.sourceQueue(name, settings) == null
                    ? Future.succeededFuture()
                    : kind.prepare(session, name, settings));
            prepared.compose(ready -> guarded(() -> {
                        job = over ? null : kind.newJob(name, settings, this).orElse(null);
                        return job == null ? Future.succeededFuture() : job.start();
                    }))
                    .onComplete(started -> loop.execute(() -> {
                        limit.cancel();
                        if (started.failed()) {
                            fail(started.cause());
                        } else if (!over && !troubled) {
                            become(job == null ? "idle" : "running");
                        }
                    }));
        }

        private Future<?> guarded(Supplier<Future<?>> step) {
            try {
                return step.get();
            } catch (RuntimeException | LinkageError e) {
                return Future.failedFuture(e);
            }
        }

        @Override
        public AdapterHost host() {
            return host;
        }

        @Override
        public String siteId() {
            return siteId;
        }

        @Override
        public Session session() {
            return session;
        }

        @Override
        public void fail(Throwable why) {
            if (over) {
                return;
            }
            note(describe(why));
            become("retrying");
            retryMillis = loop.steadyMillis() - startedMillis > 2 * MAX_RETRY_MILLIS ? FIRST_RETRY_MILLIS : retryMillis;
            long delayMillis = retryMillis;
            retryMillis = Math.min(MAX_RETRY_MILLIS, retryMillis * 2);
            end().onComplete(gone -> loop.schedule(delayMillis, RunningJob.this::begin));
        }

        @Override
        public void halt(String why) {
            if (!over) {
                quietUntilMillis = 0;
                note(why);
                become("halted");
                end();
            }
        }

        @Override
        public void blocked(String why) {
            trouble("blocked", why);
        }

        @Override
        public void retrying(String why) {
            trouble("retrying", why);
        }

        private void trouble(String next, String why) {
            if (!over) {
                troubled = true;
                show(why);
                become(next);
            }
        }

        @Override
        public void moving() {
            if (!over) {
                troubled = false;
                retryMillis = FIRST_RETRY_MILLIS;
                become("running");
            }
        }

        @Override
        public void note(String error) {
            show(error);
            count("errors", 1);
        }

        @Override
        public void skipped(String figure, long amount, String why) {
            if (loggedFigures.add(figure)) {
                String job = kind.name() + "/" + name;
                LOG.warn("{}: {}. Its figure {} counts this and any later case.", job, cleaned(why), figure);
            }
            count(figure, amount);
        }

        @Override
        public <T> T shared(Class<T> type, Supplier<T> first) {
            return type.cast(shared.computeIfAbsent(type, unused -> first.get()));
        }

        @Override
        public void count(String figure, long amount) {
            figures.merge(figure, amount, Long::sum);
            host.counter(kind.name() + "." + figure).add(amount);
            changed.run();
        }

        @Override
        public void lag(long messages) {
            if (!Objects.equals(figures.put(Jobs.LAG, messages), messages)) {
                changed.run();
            }
        }

        Future<?> end() {
            if (!over) {
                over = true;
                Promise<Void> stoppedJob = Promise.promise();
                Loop.Timer limit = loop.schedule(STOP_MILLIS, stoppedJob::tryComplete);
                // What is still being prepared must exist before a deletion removes it.
                Future.join(
                                prepared.otherwiseEmpty(),
                                guarded(() -> job == null ? Future.succeededFuture() : job.stop()))
                        .onFailure(why ->
                                LOG.debug("{}/{} did not stop cleanly: {}", kind.name(), name, cleaned(describe(why))))
                        .onComplete(done -> loop.execute(stoppedJob::tryComplete));
                ended = stoppedJob.future().onSuccess(done -> limit.cancel()).compose(done -> session.close());
            }
            return ended;
        }
    }

    private Session open() {
        Session session = host.system(kind.name());
        session.setClientName(name);
        return session;
    }
}
