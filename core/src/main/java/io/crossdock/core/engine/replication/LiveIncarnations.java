package io.crossdock.core.engine.replication;

import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Which incarnations still count. An incarnation is one spell of one node serving in a cluster; they are numbered from one and
 * never come back. A single node has the number zero.
 *
 * @param newest later ones are not known yet, and so not retired
 */
public record LiveIncarnations(long newest, Set<Long> present) {
    public static final LiveIncarnations EMPTY = new LiveIncarnations(-1, Set.of());

    /** The ids that an incarnation makes, for consumers and callers, are its number above this many bits. */
    public static final int ID_BITS = 40;

    public boolean isRetired(long incarnation) {
        return incarnation <= newest && !present.contains(incarnation);
    }

    public boolean madeByRetired(long id) {
        return isRetired(id >>> ID_BITS);
    }

    /** What both know. */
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
