package io.crossdock.cluster.discovery;

import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.core.broker.security.quota.Usage;
import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Tells the other nodes what this one uses of the limits, and hands their figures to it. Figures that have stopped coming
 * are dropped, so that a split locks nobody out: each side then holds the limits by itself.
 *
 * <p>One thread may tell, and another listen. A node's entry is the time of its writing (8 bytes) and then its figures.
 */
final class UsageExchange {
    static final long TICK_MILLIS = 100;
    private static final long HEARTBEAT_MILLIS = 1_000;
    private static final long STALE_MILLIS = 4_000;

    /** The figures of very many users are sent less often, which keeps them to a megabyte a second. */
    private static final int BYTES_PER_MILLI = 1_000;

    private record Heard(long stamp, long staleAtMillis, Usage.Figures figures) {}

    private final Consumer<byte[]> post;
    private final Map<Endpoint, byte[]> posted;
    private final Endpoint self;
    private final Supplier<@Nullable Usage> usage;
    private final LongSupplier clock;

    // Owned by the thread that tells.
    private Usage.Figures told = Usage.Figures.NONE;
    private long toldAtMillis;
    private int toldBytes;

    // Owned by the thread that listens.
    private final Map<Endpoint, Heard> heard = new HashMap<>();
    private @Nullable Usage informed;

    private volatile Set<Endpoint> fresh = Set.of();

    UsageExchange(
            Consumer<byte[]> post,
            Map<Endpoint, byte[]> posted,
            Endpoint self,
            Supplier<@Nullable Usage> usage,
            LongSupplier clock) {
        this.post = post;
        this.posted = posted;
        this.self = self;
        this.usage = usage;
        this.clock = clock;
        toldAtMillis = clock.getAsLong() - HEARTBEAT_MILLIS;
    }

    /** The nodes whose figures count here now. Any thread may ask. */
    Set<Endpoint> fresh() {
        return fresh;
    }

    /** Posts the figures if they have changed, and otherwise once a second. */
    void tell() {
        long nowMillis = clock.getAsLong();
        if (nowMillis - toldAtMillis < toldBytes / BYTES_PER_MILLI) {
            return;
        }
        Usage own = usage.get();
        Usage.Figures figures = own == null ? Usage.Figures.NONE : own.sample();
        if (!figures.equals(told) || nowMillis - toldAtMillis >= HEARTBEAT_MILLIS) {
            byte[] entry = Binary.encode(out -> write(out.writeLong(nowMillis), figures));
            post.accept(entry);
            told = figures;
            toldAtMillis = nowMillis;
            toldBytes = entry.length;
        }
    }

    /** Takes up what these members have posted last. */
    @SuppressWarnings("ReferenceEquality")
    void listen(Collection<Endpoint> members) {
        long nowMillis = clock.getAsLong();
        boolean changed = heard.keySet().retainAll(members);
        for (Endpoint member : members) {
            byte[] entry = member.equals(self) ? null : posted.get(member);
            if (entry != null) {
                ByteBuf in = Unpooled.wrappedBuffer(entry);
                long stamp = in.readLong();
                Heard last = heard.get(member);
                if (last == null || last.stamp() != stamp) {
                    long staleAtMillis = nowMillis + STALE_MILLIS + entry.length / BYTES_PER_MILLI;
                    heard.put(member, new Heard(stamp, staleAtMillis, read(in)));
                    changed = true;
                }
            }
        }
        Map<Endpoint, Usage.Figures> current = heard.entrySet().stream()
                .filter(other -> nowMillis < other.getValue().staleAtMillis())
                .collect(Collectors.toMap(
                        Map.Entry::getKey, other -> other.getValue().figures()));
        Usage own = usage.get();
        if (own != null && (changed || own != informed || !current.keySet().equals(fresh))) {
            own.setElsewhere(current.values());
            informed = own;
        }
        fresh = Set.copyOf(current.keySet());
    }

    private static void write(ByteBuf out, Usage.Figures figures) {
        write(out, figures.connections(), count -> Binary.writeNumber(out, count));
        write(out, figures.userRates(), out::writeDouble);
        write(out, figures.listenerRates(), out::writeDouble);
    }

    private static <V> void write(ByteBuf out, Map<String, V> values, Consumer<V> writer) {
        Binary.writeAll(out, values.entrySet(), value -> {
            Binary.writeText(out, value.getKey());
            writer.accept(value.getValue());
        });
    }

    private static Usage.Figures read(ByteBuf in) {
        return new Usage.Figures(
                read(in, () -> Binary.readInt(in)), read(in, in::readDouble), read(in, in::readDouble));
    }

    private static <V> Map<String, V> read(ByteBuf in, Supplier<V> reader) {
        Map<String, V> values = new HashMap<>();
        Binary.repeat(in, () -> values.put(Binary.readText(in), reader.get()));
        return values;
    }
}
