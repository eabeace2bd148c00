package io.crossdock.stream.transaction;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Loop;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.StateChange;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.crossdock.api.log.Partitions.Marker;
import io.crossdock.stream.codec.Stored;
import io.crossdock.stream.group.CommittedOffset;
import io.crossdock.stream.group.Groups;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;

/**
 * One transactional id and its open transaction, owned by the coordinators' loop. EMPTY, COMMITTED and ABORTED go to
 * ONGOING when a partition or a group is added. ONGOING goes to COMMITTED or ABORTED at EndTxn, and to ABORTED at its
 * timeout. InitProducerId takes any state to EMPTY. Requests run one after another, and each is one atomic write of
 * state, markers and offsets, so Kafka's PrepareCommit and PrepareAbort are not needed.
 */
public final class TransactionalId {
    public static final String PREFIX = "transaction/";
    private static final String STATUS_KEY = "status";
    private static final String PARTITION_PREFIX = "partition/";
    private static final long STUCK_MILLIS = 10_000;
    private static final SecureRandom RANDOM = new SecureRandom();

    /** Stored by name. */
    public enum State {
        EMPTY("Empty"),
        ONGOING("Ongoing"),
        COMMITTED("CompleteCommit"),
        ABORTED("CompleteAbort");

        public final String kafkaName;

        State(String kafkaName) {
            this.kafkaName = kafkaName;
        }
    }

    /** {@code formerEpoch} lets a producer that has not heard of the last epoch bump go on; otherwise it is -1. */
    public record Status(
            long producerId, short epoch, short formerEpoch, int timeoutMillis, State state, long sinceMillis) {
        Status in(State next, long nowMillis) {
            return new Status(producerId, epoch, formerEpoch, timeoutMillis, next, nowMillis);
        }

        Status withNewId(int newTimeoutMillis) {
            return new Status(newProducerId(), (short) 0, (short) -1, newTimeoutMillis, state, sinceMillis);
        }

        /** Bumps the epoch. The highest epoch is reserved for the markers that fence the one before it. */
        Status bumped(boolean sameProducer, int newTimeoutMillis) {
            if (producerId < 0 || epoch >= Short.MAX_VALUE - 1) {
                return withNewId(newTimeoutMillis);
            }
            short former = sameProducer ? epoch : -1;
            return new Status(producerId, (short) (epoch + 1), former, newTimeoutMillis, state, sinceMillis);
        }
    }

    /** A partition in a transaction. The log's id tells it from that of a later log with the same name. */
    public record Part(String topic, long logId, int index) {}

    private record GroupPartition(String group, TopicPartition partition) {}

    public final String id;
    private final Loop loop;
    private final Partitions partitions;

    private final Set<Part> parts = new LinkedHashSet<>();
    private final Map<GroupPartition, CommittedOffset> offsets = new LinkedHashMap<>();
    private final int forcedPromotions;

    /** How many there had been when the producer got its id. */
    private int promotionsAtInit;

    private Status status;
    private Future<?> last = Future.succeededFuture();
    private long busySinceMillis;
    private boolean inDoubt;
    /** When the open transaction began, on the steady clock. */
    private long begunMillis;

    TransactionalId(String id, Loop loop, Partitions partitions, int forcedPromotions) {
        this.id = id;
        this.forcedPromotions = forcedPromotions;
        this.loop = loop;
        this.partitions = partitions;

        status = new Status(-1, (short) -1, (short) -1, 0, State.EMPTY, loop.nowMillis());
    }

    /** An id is random, so no counter needs storing. It has 53 bits, which a JavaScript number can hold. */
    public static long newProducerId() {
        return RANDOM.nextLong() >>> 11;
    }

    public Status status() {
        return status;
    }

    public Set<Part> parts() {
        return parts;
    }

    boolean isBusy() {
        return !last.isComplete();
    }

    boolean isOverdue() {
        return status.state == State.ONGOING
                && (isStale() || loop.steadyMillis() - begunMillis >= status.timeoutMillis);
    }

    /** A forced promotion may have lost part of what the producer sent, so it must not go on and commit the rest. */
    private boolean isStale() {
        return promotionsAtInit != forcedPromotions;
    }

    Future<?> last() {
        return last;
    }

    /** A write that has begun waits for a shard that is away. The client's retries must not pile up behind it. */
    <T> Future<T> inTurn(Supplier<Future<T>> request) {
        if (!isBusy()) {
            busySinceMillis = loop.steadyMillis();
        } else if (loop.steadyMillis() - busySinceMillis > STUCK_MILLIS) {
            return Future.failedFuture(Errors.COORDINATOR_NOT_AVAILABLE.exception());
        }
        Future<T> next = last.transform(
                ended -> inDoubt ? Future.failedFuture(Errors.COORDINATOR_NOT_AVAILABLE.exception()) : request.get());
        last = next;
        return next;
    }

    /** Fences every earlier producer, and aborts its open transaction. A new producer sends the id -1. */
    Future<Status> init(long producerId, short epoch, int timeoutMillis) {
        boolean known = producerId >= 0 && status.producerId >= 0;
        if (known && isStale()) {
            throw Errors.PRODUCER_FENCED.exception();
        } else if (known
                && producerId == status.producerId
                && epoch == status.formerEpoch
                && status.state != State.ONGOING) {
            return Future.succeededFuture(status);
        } else if (known && (producerId != status.producerId || epoch != status.epoch)) {
            throw Errors.PRODUCER_FENCED.exception();
        }
        // Any later epoch of a stale id may have been given out already.
        Status next = (isStale() ? status.withNewId(timeoutMillis) : status.bumped(known, timeoutMillis))
                .in(State.EMPTY, loop.nowMillis());
        return finish(Marker.Kind.ABORT, (short) (status.epoch + 1), next).map(next);
    }

    public void checkProducer(long producerId, short epoch) {
        if (producerId != status.producerId) {
            throw Errors.INVALID_PRODUCER_ID_MAPPING.exception();
        } else if (epoch != status.epoch || isStale()) {
            throw Errors.PRODUCER_FENCED.exception();
        }
    }

    /** Opens the transaction if it is not open. */
    public Future<Void> add(List<Part> wanted) {
        List<Part> added = wanted.stream().filter(part -> !parts.contains(part)).toList();
        if (status.state == State.ONGOING && added.isEmpty()) {
            return Future.succeededFuture();
        }
        if (status.state != State.ONGOING) {
            begunMillis = loop.steadyMillis();
        }
        Status next = status.state == State.ONGOING ? status : status.in(State.ONGOING, loop.nowMillis());
        List<StateChange> changes = new ArrayList<>(List.of(change(next)));
        for (Part part : added) {
            String key = PARTITION_PREFIX + part.topic + "/" + part.logId + "/" + part.index;
            changes.add(StateChange.put(PREFIX + id, key, new byte[0]));
        }
        return write(markers(added, Marker.Kind.BEGIN, status.epoch), changes, () -> {
            status = next;
            parts.addAll(added);
        });
    }

    /** The group learns in the same write that they are pending, since its coordinator may be on another node. */
    public Future<Void> addOffsets(String group, List<CommittedOffset> added) {
        if (status.state != State.ONGOING) {
            throw Errors.INVALID_TXN_STATE.exception();
        }
        List<StateChange> changes = new ArrayList<>();
        for (CommittedOffset offset : added) {
            changes.add(StateChange.put(
                    PREFIX + id, CommittedOffset.key(offset.partition()) + "/" + group, offset.value()));
            changes.add(Groups.pending(group, offset.partition(), id, true));
        }
        return write(
                List.of(),
                changes,
                () -> added.forEach(offset -> offsets.put(new GroupPartition(group, offset.partition()), offset)));
    }

    public Future<Void> end(long producerId, short epoch, boolean commit) {
        State outcome = commit ? State.COMMITTED : State.ABORTED;
        boolean timedOut =
                status.state == State.ABORTED && producerId == status.producerId && epoch == status.formerEpoch;
        if (commit || !timedOut) {
            checkProducer(producerId, epoch);
        }
        if (status.state == outcome) {
            return Future.succeededFuture();
        } else if (status.state != State.ONGOING) {
            throw Errors.INVALID_TXN_STATE.exception();
        }
        return finish(commit ? Marker.Kind.COMMIT : Marker.Kind.ABORT, epoch, status.in(outcome, loop.nowMillis()));
    }

    /** The epoch is bumped, so that the producer cannot go on and commit the rest as if it were the whole. */
    Future<Void> abortOverdue() {
        Status next = status.bumped(true, status.timeoutMillis).in(State.ABORTED, loop.nowMillis());
        return finish(Marker.Kind.ABORT, (short) (status.epoch + 1), next);
    }

    private Future<Void> finish(Marker.Kind kind, short markerEpoch, Status next) {
        List<StateChange> changes = new ArrayList<>(List.of(StateChange.clear(PREFIX + id), change(next)));
        offsets.forEach((key, offset) -> {
            changes.add(Groups.pending(key.group, key.partition, id, false));
            if (kind == Marker.Kind.COMMIT) {
                changes.add(Groups.change(key.group, offset));
            }
        });
        return write(markers(parts, kind, markerEpoch), changes, () -> {
            promotionsAtInit = promotionsAt(next);
            status = next;
            parts.clear();
            offsets.clear();
        });
    }

    private List<Marker> markers(Collection<Part> marked, Marker.Kind kind, short epoch) {
        List<Marker> markers = new ArrayList<>();
        for (Part part : marked) {
            LogRef log = partitions.find(part.topic);
            if (log != null && log.id() == part.logId) {
                markers.add(new Marker(log, part.index, status.producerId, epoch, kind));
            }
        }
        return markers;
    }

    /** If storage is unavailable, the outcome is in doubt until the next coordinator reads what was stored. */
    private Future<Void> write(List<Marker> markers, List<StateChange> changes, Runnable stored) {
        return partitions.mark(markers, changes).andThen(result -> {
            if (result.succeeded()) {
                stored.run();
            } else {
                inDoubt = Refusal.from(result.cause()).reason() == Reason.UNAVAILABLE;
            }
        });
    }

    private StateChange change(Status next) {
        return StateChange.put(PREFIX + id, STATUS_KEY, Stored.encode(out -> {
            out.writeLong(next.producerId).writeShort(next.epoch).writeShort(next.formerEpoch);
            Stored.write(out.writeInt(next.timeoutMillis), next.state.name());
            out.writeLong(next.sinceMillis).writeInt(promotionsAt(next));
        }));
    }

    private int promotionsAt(Status next) {
        return next.producerId == status.producerId ? promotionsAtInit : forcedPromotions;
    }

    void restore(Map<String, byte[]> stored) {
        ByteBuf in = Unpooled.wrappedBuffer(requireNonNull(stored.get(STATUS_KEY)));
        status = new Status(
                in.readLong(),
                in.readShort(),
                in.readShort(),
                in.readInt(),
                State.valueOf(Stored.text(in)),
                in.readLong());
        promotionsAtInit = in.isReadable() ? in.readInt() : 0;
        begunMillis = loop.steadyMillis() - Math.max(0, loop.nowMillis() - status.sinceMillis);
        Stored.each(stored, PARTITION_PREFIX, (name, unused) -> {
            String[] fields = name.split("/", 3);
            parts.add(new Part(fields[0], Long.parseLong(fields[1]), Integer.parseInt(fields[2])));
        });
        Stored.each(stored, CommittedOffset.PREFIX, (name, value) -> {
            String[] fields = name.split("/", 3);
            CommittedOffset offset = CommittedOffset.read(fields[0], fields[1], value);
            offsets.put(new GroupPartition(fields[2], offset.partition()), offset);
        });
    }
}
