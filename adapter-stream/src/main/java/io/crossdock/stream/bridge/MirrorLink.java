package io.crossdock.stream.bridge;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Connector;
import io.crossdock.api.Futures;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.kit.BlockingLink;
import io.crossdock.api.log.Mirrors;
import io.crossdock.stream.request.TopicConfigs;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Keeps a mirror up with its source: the records all the time, and the groups' positions every few seconds or when asked. */
final class MirrorLink extends BlockingLink {
    private static final long ROUND_NANOS = Duration.ofSeconds(3).toNanos();

    /** How long a request waits for the mirror to catch up. */
    private static final long CATCH_UP_NANOS = Duration.ofSeconds(4).toNanos();

    private static final String SILENT = "the other broker does not answer";

    private record Request(String text, Promise<Void> done) {}

    private final MirrorJob mirror;
    private final Queue<Request> requests = new ConcurrentLinkedQueue<>();
    private final Map<String, Map<Integer, OffsetAndMetadata>> followed = new HashMap<>();
    private @Nullable MirrorSource source;

    // These are by partition. A fetch starts at the mirror's end, or past a gap at the source.
    private long[] ends = {};
    private long[] starts = {};
    private long[] sourceEnds = {};

    private long roundNanos;
    private boolean stale;
    private boolean idle;
    private boolean heldUp;
    private volatile boolean silent;
    private volatile boolean ended;

    MirrorLink(Connector.Target target, MirrorJob mirror) {
        super(target, mirror);
        this.mirror = mirror;
    }

    /** From any thread. */
    Future<Void> ask(String text) {
        Request request = new Request(text, Promise.promise());
        requests.add(request);
        if (ended || silent) {
            refuseRequests();
        }
        return request.done().future();
    }

    private void refuseRequests() {
        for (Request request = requests.poll(); request != null; request = requests.poll()) {
            request.done().fail(Refusal.unavailable(silent ? SILENT : "its bridge has stopped"));
        }
    }

    private MirrorSource source() {
        return requireNonNull(source);
    }

    @Override
    protected void connect() throws Exception {
        boolean lacksRetention = onLoop(() -> Future.succeededFuture(mirror.lacksRetention()));
        source = new MirrorSource(target);
        source.describe();
        match(lacksRetention ? TopicConfigs.retentionOf(source.configs()) : Settings.NONE);
        roundNanos = System.nanoTime();
    }

    private void match(Settings settings) throws Exception {
        MirrorSource from = source();
        ends = onLoop(() -> mirror.match(from.topicId(), from.partitions(), settings));
        sourceEnds = from.offsets(OffsetSpec.latest());
        long[] first = from.offsets(OffsetSpec.earliest());
        starts = IntStream.range(0, ends.length)
                .mapToLong(partition -> ends[partition] == 0 ? first[partition] : 0)
                .toArray();
    }

    private void describe() throws Exception {
        Uuid known = source().topicId();
        source().describe();
        if (!known.equals(source().topicId())) {
            throw Refusal.conflict("the source topic has been made anew");
        } else if (source().partitions() != ends.length || starts.length != ends.length) {
            match(Settings.NONE);
        }
    }

    @Override
    protected void turn() throws Exception {
        try {
            boolean due = System.nanoTime() - roundNanos >= 0;
            if (stale || due) {
                describe();
            }
            copy();
            if (due && !stale) {
                follow(source().positions(source().groups()));
                roundNanos = System.nanoTime() + ROUND_NANOS;
            }
            if (silent && !stale) {
                silent = false;
                events.heldUp(null);
            }
            for (int left = requests.size(); left > 0; left--) {
                answerNext();
            }
        } catch (RetriableException away) {
            stale = true;
            silent = true;
            events.heldUp(SILENT + ": " + away.getMessage());
            refuseRequests();
        }
        if (stale) {
            Thread.sleep(TURN_MILLIS);
        }
    }

    private long position(int partition) {
        return Math.max(ends[partition], starts[partition]);
    }

    private void copy() throws Exception {
        long[] positions =
                IntStream.range(0, ends.length).mapToLong(this::position).toArray();
        Map<Integer, List<CommittedBatches.Piece>> pieces = new HashMap<>();
        boolean outOfRange = false;
        int answered = 0;
        for (FetchResponseData.PartitionData fetched :
                source().fetch(positions, idle && requests.isEmpty() ? 2 * (int) TURN_MILLIS : 0)) {
            int partition = fetched.partitionIndex();
            Errors error = Errors.forCode(fetched.errorCode());
            if (error == Errors.NONE) {
                answered++;
                sourceEnds[partition] = fetched.highWatermark();
                pieces.put(partition, CommittedBatches.of(fetched, ends[partition], starts[partition]));
            } else if (error == Errors.OFFSET_OUT_OF_RANGE) {
                outOfRange = true;
            } else if (!(error.exception() instanceof RetriableException)) {
                throw error.exception();
            }
        }
        pieces.values().removeIf(List::isEmpty);
        idle = pieces.isEmpty();
        stale = answered < ends.length;
        if (!idle) {
            onLoop(() -> mirror.store(pieces));
        }
        pieces.forEach((partition, stored) ->
                ends[partition] = stored.get(stored.size() - 1).stretch().toOffset());
        long lag = lag(sourceEnds);
        mirror.loop.execute(() -> mirror.context.lag(lag));
        if (outOfRange) {
            passGap();
        } else if (stale && !silent) {
            events.heldUp("a partition's leader at the other broker does not answer");
            heldUp = true;
        } else if (!stale && heldUp) {
            heldUp = false;
            events.heldUp(null);
        }
    }

    private long lag(long[] wanted) {
        return IntStream.range(0, Math.min(wanted.length, ends.length))
                .mapToLong(partition -> Math.max(0, wanted[partition] - position(partition)))
                .sum();
    }

    /** A gap's number is the sum of the positions that the source has lost, so accepting one gap accepts no later one. */
    private void passGap() throws InterruptedException {
        long[] first = source().offsets(OffsetSpec.earliest());
        long[] last = source().offsets(OffsetSpec.latest());
        long number = 0;
        String what = "";
        for (int partition = 0; partition < ends.length; partition++) {
            if (ends[partition] > last[partition]) {
                throw new MirrorJob.Halt("partition " + partition + " ends at offset " + last[partition]
                        + " at the source, which has lost records that the mirror has; promote or delete the log");
            } else if (ends[partition] > 0 && position(partition) < first[partition]) {
                number += ends[partition];
                what = "the source no longer has the records from offset " + ends[partition] + " of partition "
                        + partition + ", which now starts at " + first[partition];
            }
        }
        if (number > 0 && number != mirror.skipGapAt) {
            throw new MirrorJob.Halt(what + "; to go on without them, define the bridge with skipGapAt " + number);
        } else if (number > 0) {
            String gap = what;
            mirror.loop.execute(() -> mirror.context.skipped("gaps", 1, gap));
        }
        starts = first;
    }

    /** A position is held back to the mirror's end, since a consumer that is out of range would jump. */
    private void follow(Map<String, Map<Integer, OffsetAndMetadata>> groups) throws Exception {
        groups.values()
                .forEach(positions -> positions.replaceAll((partition, at) ->
                        new OffsetAndMetadata(Math.min(at.offset(), position(partition)), at.metadata())));
        onLoop(() -> Futures.forEach(
                groups.entrySet().stream().filter(group -> !group.getValue().equals(followed.get(group.getKey()))),
                group -> mirror.follow(group.getKey(), group.getValue())));
        followed.putAll(groups);
    }

    private void answerNext() throws Exception {
        Request request = requests.poll();
        if (request == null) {
            return;
        }
        try {
            if (request.text().equals(Mirrors.FINISH)) {
                finish();
            } else {
                refresh(request.text().substring(Mirrors.REFRESH.length()));
            }
            request.done().complete();
        } catch (Refusal refusal) {
            request.done().fail(refusal);
        } catch (RetriableException away) {
            request.done().fail(Refusal.unavailable(SILENT));
            throw away;
        } catch (ApiException denied) {
            request.done().fail(Refusal.unavailable("the other broker refuses: " + denied.getMessage()));
        } finally {
            request.done().tryFail(Refusal.unavailable("its bridge has failed"));
        }
    }

    private void refresh(String group) throws Exception {
        var groups = source().positions(List.of(group));
        long[] wanted = new long[ends.length];
        groups.getOrDefault(group, Map.of()).forEach((partition, at) -> wanted[partition] = at.offset());
        if (lag(wanted) > 0) {
            long[] last = source().offsets(OffsetSpec.latest());
            Arrays.setAll(wanted, partition -> Math.min(wanted[partition], last[partition]));
            if (!catchUp(wanted)) {
                throw Refusal.busy("the mirror has yet to reach the group's position");
            }
        }
        // The group may have been deleted here since its position was last copied.
        followed.remove(group);
        follow(groups);
    }

    private boolean catchUp(long[] wanted) throws Exception {
        long startNanos = System.nanoTime();
        while (lag(wanted) > 0 && System.nanoTime() - startNanos < CATCH_UP_NANOS) {
            copy();
            if (idle) {
                Thread.sleep(TURN_MILLIS);
            }
        }
        return lag(wanted) == 0;
    }

    /** It copies all that it can before it refuses, since the promotion may be forced. */
    private void finish() throws Exception {
        describe();
        catchUp(source().offsets(OffsetSpec.latest()));
        List<String> groups = source().groups();
        List<String> reading = source().reading(groups);
        followed.clear();
        follow(source().positions(groups));
        long lag = lag(source().offsets(OffsetSpec.latest()));
        if (lag > 0) {
            throw Refusal.conflict("it is " + lag
                    + " offsets behind its source, where a producer may still write or hold a transaction open");
        } else if (!reading.isEmpty()) {
            throw Refusal.conflict("the group " + Text.quote(reading.get(0))
                    + " still reads the source, and its later commits would not be copied");
        }
    }

    private <T> T onLoop(Supplier<Future<T>> work) throws Exception {
        CompletableFuture<T> result = new CompletableFuture<>();
        mirror.loop.execute(
                () -> Futures.attempt(work).onSuccess(result::complete).onFailure(result::completeExceptionally));
        try {
            interruptibly(result::get);
        } catch (ExecutionException failed) {
            throw failed.getCause() instanceof Exception cause ? cause : failed;
        }
        return result.join();
    }

    @Override
    protected void disconnect() {
        ended = true;
        refuseRequests();
        if (source != null) {
            source.close();
        }
    }
}
