package io.crossdock.core.engine.replication;

import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The incarnations that have not been retired. An incarnation is one period in which one node serves in a cluster. They
 * are numbered from one and never come back. A single node has the number zero.
 *
 * @param newest incarnations after this one are not known yet, and so count as live
 */
public record LiveIncarnations(long newest, Set<Long> present) {
    public static final LiveIncarnations EMPTY = new LiveIncarnations(-1, Set.of());

    /** The ids that an incarnation gives its consumers and callers hold its number above this many bits. */
    public static final int ID_BITS = 40;

    private static final String RUN_PREFIX = "presence-";

    /** The id by which an incarnation's transactions are known. It is stored with them. */
    public static String runId(long incarnation) {
        return RUN_PREFIX + incarnation;
    }

    /** Any other kind of run id is that of the single node from which the cluster was made. */
    public boolean hasEnded(String runId) {
        return !runId.startsWith(RUN_PREFIX) || isRetired(Long.parseLong(runId.substring(RUN_PREFIX.length())));
    }

    public boolean isRetired(long incarnation) {
        return incarnation <= newest && !present.contains(incarnation);
    }

    public boolean madeByRetired(long id) {
        return isRetired(id >>> ID_BITS);
    }

    /** An incarnation that either side knows as retired is retired in the result. */
    LiveIncarnations merge(LiveIncarnations other) {
        return new LiveIncarnations(
                Math.max(newest, other.newest),
                Stream.concat(present.stream(), other.present.stream())
                        .filter(incarnation -> !isRetired(incarnation) && !other.isRetired(incarnation))
                        .collect(Collectors.toUnmodifiableSet()));
    }

    public void write(ByteBuf out) {
        Binary.writeSigned(out, newest);
        Binary.writeAll(out, present, incarnation -> Binary.writeNumber(out, incarnation));
    }

    public static LiveIncarnations read(ByteBuf in) {
        return new LiveIncarnations(
                Binary.readSigned(in), Set.copyOf(Binary.readList(in, () -> Binary.readNumber(in))));
    }
}
