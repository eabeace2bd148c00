package io.crossdock.core.broker.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Cluster;
import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.ResourceKind;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.ShardService;
import io.crossdock.api.Text;
import io.crossdock.core.broker.security.Site;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The resources of one namespace on one node. It keeps a job running for each definition whose name is on a shard that this
 * node owns, and announces how each is doing, so that any node can tell.
 */
public final class Jobs {
    public static final String SERVICE = "core/jobs";

    /** The one figure of a job's status that is no counter. */
    public static final String LAG = "lag";

    private static final long ANNOUNCE_DELAY_MILLIS = 500;

    /** A definition whose job sends a queue's messages away. */
    public record Reader(String kind, String name, String queue) {}

    /** Gives a job's new session its account with the memory budget. */
    @FunctionalInterface
    public interface Budget {
        void open(Session session, int stallTimeouts, Handler<Refusal> evictor);
    }

    private final Budget budget;
    private final Catalog catalog;
    private final Cluster cluster;
    private final Loop loop;
    private final Map<String, ResourceKind> kinds;
    private final String factPrefix;
    private final Runnable watcher;

    // These belong to the loop.
    private final Map<String, RunningJob> running = new HashMap<>();
    private final Map<String, Future<?>> stopping = new HashMap<>();
    private final Set<String> unannounced = new HashSet<>();
    private final Set<Integer> owned = new HashSet<>();
    private @Nullable AdapterHost host;

    /** The kinds are by name, and are those of all namespaces. */
    public Jobs(Catalog catalog, Map<String, ResourceKind> kinds, Cluster cluster, Loop loop, Budget budget) {
        this.kinds = kinds;
        factPrefix = "jobs/" + catalog.id() + "/";
        this.budget = budget;
        this.catalog = catalog;
        this.cluster = cluster;
        this.loop = loop;
        this.watcher = () -> loop.execute(this::reconcile);
    }

    public ResourceKind kind(String name) {
        ResourceKind kind = kinds.get(name);
        if (kind == null) {
            throw Refusal.notFound("there are no " + Text.quote(name) + ", only " + String.join(", ", kinds.keySet()));
        }
        return kind;
    }

    /** From any thread. It includes those that are paused. */
    public List<Reader> readers() {
        List<Reader> readers = new ArrayList<>();
        for (ResourceKind kind : kinds.values()) {
            catalog.resources().all(kind.name()).forEach((name, settings) -> {
                String queue = kind.sourceQueue(name, settings);
                if (queue != null) {
                    readers.add(new Reader(kind.name(), name, queue));
                }
            });
        }
        return readers;
    }

    /** Throws if the broker fills this queue for a job, since what was published while it was gone would be lost. */
    public void checkDeletable(QueueSpec queue) {
        for (Reader reader : queue.kind() == QueueSpec.Kind.SUBSCRIPTION ? readers() : List.<Reader>of()) {
            if (reader.queue().equals(queue.name())) {
                throw Refusal.conflict(Text.quote(queue.name()) + " is the backlog of " + reader.kind() + "/"
                        + reader.name() + "; purge it, or delete that");
            }
        }
    }

    public ShardService newService(AdapterHost served, int shard) {
        return new ShardService() {
            @Override
            public Future<Void> start() {
                host = served;
                owned.add(shard);
                catalog.resources().watchers().add(watcher);
                reconcile();
                return Futures.done();
            }

            @Override
            public Future<byte[]> answer(byte[] request) {
                String[] parts = new String(request, UTF_8).split("\n", 2);
                reconcile();
                RunningJob job = running.get(parts[0]);
                return job == null
                        ? Future.failedFuture(Refusal.unavailable("the job is not running"))
                        : job.answer(parts[1]).map(new byte[0]);
            }

            @Override
            public Future<Void> stop() {
                owned.remove(shard);
                if (owned.isEmpty()) {
                    catalog.resources().watchers().remove(watcher);
                }
                reconcile();
                return Futures.settled(stopping.keySet().stream()
                        .filter(key -> cluster.shardOf(key) == shard)
                        .map(stopping::get)
                        .toList());
            }
        };
    }

    /** Passes a request to {@link io.crossdock.api.Job#answer}, wherever the job runs. */
    public Future<Void> ask(Loop from, String kind, String name, String request) {
        String key = kind + "/" + name;
        return cluster.callService(from, SERVICE, cluster.shardOf(key), (key + "\n" + request).getBytes(UTF_8))
                .mapEmpty();
    }

    private boolean owns(String key) {
        return owned.contains(cluster.shardOf(key));
    }

    private void stop(String key) {
        Future<?> stopped = requireNonNull(running.remove(key)).stop();
        stopping.put(key, stopped);
        stopped.onComplete(gone -> stopping.remove(key, stopped));
        changed(key);
    }

    private void reconcile() {
        AdapterHost served = host;
        if (served == null) {
            return;
        }
        Map.copyOf(running).forEach((key, job) -> {
            if (!owns(key) || !job.settings.equals(catalog.resources().find(job.kind.name(), job.name))) {
                stop(key);
            }
        });
        for (ResourceKind kind : kinds.values()) {
            catalog.resources()
                    .all(kind.name())
                    .forEach((name, settings) -> running.computeIfAbsent(kind.name() + "/" + name, key -> {
                        if (!owns(key)) {
                            return null;
                        }
                        // To a bridge, another namespace of this broker is another site.
                        String site =
                                requireNonNull(Site.of(catalog)).id() + (catalog.isDefault() ? "" : "-" + catalog.id());
                        var earlier = stopping.getOrDefault(key, Future.succeededFuture());
                        return new RunningJob(served, budget, site, kind, name, settings, earlier, () -> changed(key));
                    }));
        }
    }

    private void changed(String key) {
        if (unannounced.add(key)) {
            loop.schedule(ANNOUNCE_DELAY_MILLIS, () -> {
                unannounced.remove(key);
                RunningJob job = running.get(key);
                cluster.announce(factPrefix + key, job == null ? "" : heading(job.settings) + print(job.status()));
            });
        }
    }

    /** Completes once a job whose definition is gone has stopped, if it ran here. */
    public Future<Void> settled(Loop from, String kind, String name) {
        return Calls.ask(from, loop, () -> {
            reconcile();
            return stopping.getOrDefault(kind + "/" + name, Future.succeededFuture())
                    .mapEmpty();
        });
    }

    /** On a node that does not run the job, it is up to half a second old. */
    public Future<Map<String, Object>> status(Loop from, String kind, String name) {
        String key = kind + "/" + name;
        return Calls.ask(from, loop, () -> {
            RunningJob job = running.get(key);
            String told = cluster.facts()
                    .getOrDefault(cluster.ownerOf(cluster.shardOf(key)), Map.of())
                    .getOrDefault(factPrefix + key, "");
            String heading = heading(catalog.resources().find(kind, name));
            Map<String, Object> status = job != null
                    ? job.status()
                    : parse(told.startsWith(heading) ? told.substring(heading.length()) : "state=starting");
            QueueDefinition source = sourceOf(kind(kind), name);
            if (source != null) {
                status.put("source", source.name());
            }
            if (source != null && source.policy().paused() && "running".equals(status.get("state"))) {
                status.put("state", "blocked");
                status.put("lastError", "the queue " + Text.quote(source.name()) + " is paused");
                status.put("lastErrorAt", Instant.ofEpochMilli(loop.nowMillis()).toString());
            }
            return Future.succeededFuture(status);
        });
    }

    private @Nullable QueueDefinition sourceOf(ResourceKind kind, String name) {
        Settings settings = catalog.resources().find(kind.name(), name);
        String queue = settings == null ? null : kind.sourceQueue(name, settings);
        return queue == null ? null : catalog.queue(queue);
    }

    /** Names the definition that a status belongs to, so that a new one is not shown with the state of the last. */
    private static String heading(@Nullable Settings settings) {
        return (settings == null ? "none" : settings.values().hashCode()) + "\n";
    }

    private static String print(Map<String, Object> status) {
        return status.entrySet().stream()
                .map(entry -> entry.getKey() + "=" + entry.getValue())
                .collect(Collectors.joining("\n"));
    }

    private static Map<String, Object> parse(String text) {
        Map<String, Object> status = new LinkedHashMap<>();
        for (String line : text.lines().toList()) {
            String[] pair = line.split("=", 2);
            boolean number = pair[1].matches("\\d{1,18}") && !pair[0].equals("lastError");
            status.put(pair[0], number ? Long.valueOf(pair[1]) : pair[1]);
        }
        return status;
    }
}
