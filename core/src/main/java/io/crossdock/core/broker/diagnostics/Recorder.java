package io.crossdock.core.broker.diagnostics;

import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.admin.History;
import io.crossdock.api.admin.Overview;
import io.crossdock.core.broker.session.Traffic;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.queue.Activity;
import io.crossdock.core.engine.shard.ShardHost;
import io.crossdock.core.engine.shard.ShardLeader;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.function.Supplier;

/** Adds a step to each namespace's {@link Timeline} every ten seconds. It asks no other node, and no message pays for it. Owned by one loop. */
public final class Recorder {
    /** The node's namespaces share this many queues with a past of their own. */
    private static final int MAX_QUEUES = 200;

    private static final Track.Key ARRIVED = new Track.Key(History.Figure.RECEIVED, "");
    private static final Track.Key DELIVERED = new Track.Key(History.Figure.DELIVERED, "");
    private static final Track.Key READY = new Track.Key(History.Figure.READY, "");
    private static final Track.Key IN_FLIGHT = new Track.Key(History.Figure.IN_FLIGHT, "");
    private static final Track.Key DELAYED = new Track.Key(History.Figure.DELAYED, "");

    private final Loop loop;
    private final Supplier<List<ShardHost>> shards;
    private final Supplier<List<LocalState>> namespaces;

    /** By namespace, the messages that each protocol had passed at the last step. */
    private Map<Long, Map<Track.Key, Double>> passed = new HashMap<>();

    private long lastMillis;
    private boolean stopped;

    public Recorder(Loop loop, Supplier<List<ShardHost>> shards, Supplier<List<LocalState>> namespaces) {
        this.loop = loop;
        this.shards = shards;
        this.namespaces = namespaces;
    }

    public void start() {
        lastMillis = loop.steadyMillis();
        scheduleNext();
    }

    public void stop() {
        stopped = true;
    }

    private void scheduleNext() {
        // A timer may ring a moment early, and must not then ring again for the same step.
        long delayMillis = Track.STEP_MILLIS - (loop.nowMillis() + 100) % Track.STEP_MILLIS + 100;
        loop.schedule(delayMillis, () -> {
            if (!stopped) {
                Futures.logFailure(record().andThen(done -> scheduleNext()), "record the rates and depths");
            }
        });
    }

    private Future<Void> record() {
        long step = (loop.nowMillis() + Track.STEP_MILLIS / 2) / Track.STEP_MILLIS;
        double seconds = Math.max(1, loop.steadyMillis() - lastMillis) / 1e3;
        lastMillis = loop.steadyMillis();
        List<LocalState> all = namespaces.get();
        int maxQueues = Math.max(1, MAX_QUEUES / Math.max(1, all.size()));
        Map<Long, Sample> samples = new HashMap<>();
        Map<Long, Map<Track.Key, Double>> before = passed;
        passed = new HashMap<>();
        for (LocalState namespace : all) {
            long id = namespace.catalog().id();
            Sample sample = new Sample(namespace.timeline(), maxQueues, seconds);
            Map<Track.Key, Double> counts = countsOf(namespace);
            counts.forEach((key, count) -> sample.sums.put(
                    key, (count - before.getOrDefault(id, Map.of()).getOrDefault(key, 0.0)) / seconds));
            passed.put(id, counts);
            samples.put(id, sample);
        }
        return Calls.forEach(shards.get(), shard -> Calls.ask(loop, shard.loop, () -> sweep(shard, samples)))
                .onSuccess(swept -> samples.values().forEach(sample -> sample.record(step)));
    }

    private static Map<Track.Key, Double> countsOf(LocalState namespace) {
        Map<Track.Key, Double> counts = new HashMap<>();
        for (Traffic each : namespace.sessions().traffic()) {
            counts.merge(new Track.Key(History.Figure.RECEIVED, each.protocol), (double) each.received, Double::sum);
            counts.merge(new Track.Key(History.Figure.DELIVERED, each.protocol), (double) each.delivered, Double::sum);
        }
        return counts;
    }

    private static Future<Void> sweep(ShardHost shard, Map<Long, Sample> samples) {
        ShardLeader leader = shard.leader();
        if (leader == null || leader.failure() != null) {
            return Futures.done();
        }
        leader.idleMessages().forEach((namespace, messages) -> {
            Sample sample = samples.get(namespace);
            if (sample != null) {
                sample.add(new Activity(new Overview.Depth("", messages, 0, 0, 0), 0, 0));
            }
        });
        return Sweep.over(shard.loop, leader.queueLeaders(), queue -> {
            Sample sample = samples.get(queue.namespace());
            Activity activity = queue.sample();
            if (sample != null
                    && activity != null
                    && activity.depth().messages() + activity.arrived() + activity.delivered() > 0) {
                sample.add(activity);
            }
        });
    }

    /** One namespace's step, to which the loops of the shards add. */
    private static final class Sample {
        final Map<Track.Key, Double> sums = new HashMap<>();
        private final Timeline timeline;
        private final int maxQueues;
        private final double seconds;
        private final Map<String, Map<Track.Key, Double>> followed = new HashMap<>();

        /** It has one more than could be followed, from which the timeline learns that some were left out. */
        private final PriorityQueue<Map.Entry<String, Map<Track.Key, Double>>> heaviest =
                new PriorityQueue<>(Comparator.comparingDouble(queue -> Timeline.weightOf(queue.getValue())));

        Sample(Timeline timeline, int maxQueues, double seconds) {
            this.timeline = timeline;
            this.maxQueues = maxQueues;
            this.seconds = seconds;
        }

        synchronized void add(Activity activity) {
            Overview.Depth depth = activity.depth();
            sums.merge(READY, (double) depth.ready(), Double::sum);
            sums.merge(IN_FLIGHT, (double) depth.inFlight(), Double::sum);
            sums.merge(DELAYED, (double) depth.delayed(), Double::sum);
            if (depth.name().isEmpty() || depth.name().startsWith(QueueSpec.RESERVED_PREFIX)) {
                return;
            }
            Map<Track.Key, Double> values = Map.of(
                    ARRIVED, (double) activity.arrived() / seconds,
                    DELIVERED, (double) activity.delivered() / seconds,
                    READY, (double) depth.ready(),
                    IN_FLIGHT, (double) depth.inFlight(),
                    DELAYED, (double) depth.delayed());
            if (timeline.follows(depth.name())) {
                followed.put(depth.name(), values);
            } else if (heaviest.add(Map.entry(depth.name(), values)) && heaviest.size() > maxQueues + 1) {
                heaviest.remove();
            }
        }

        synchronized void record(long step) {
            heaviest.forEach(queue -> followed.put(queue.getKey(), queue.getValue()));
            timeline.record(step, sums, followed, maxQueues);
        }
    }
}
