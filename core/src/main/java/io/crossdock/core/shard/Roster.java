package io.crossdock.core.shard;

import io.crossdock.core.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Which presences still count. A presence is one spell of one node serving in a cluster; they are numbered from one and
 * never come back. A single node has the number zero.
 *
 * @param newest later ones are not known yet, and so not retired
 */
public record Roster(long newest, Set<Long> present) {
    public static final Roster EMPTY = new Roster(-1, Set.of());

    /** The ids that a presence makes, for consumers and callers, are its number above this many bits. */
    public static final int ID_BITS = 40;

    public boolean isRetired(long presence) {
        return presence <= newest && !present.contains(presence);
    }

    boolean madeByRetired(long id) {
        return isRetired(id >>> ID_BITS);
    }

    /** What both know. */
    Roster merge(Roster other) {
        return new Roster(
                Math.max(newest, other.newest),
                Stream.concat(present.stream(), other.present.stream())
                        .filter(presence -> !isRetired(presence) && !other.isRetired(presence))
                        .collect(Collectors.toUnmodifiableSet()));
    }

    void write(ByteBuf out) {
        Binary.writeSigned(out, newest);
        Binary.writeAll(out, present, presence -> Binary.writeNumber(out, presence));
    }

    static Roster read(ByteBuf in) {
        return new Roster(Binary.readSigned(in), Set.copyOf(Binary.readList(in, () -> Binary.readNumber(in))));
    }
}
