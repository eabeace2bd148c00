package io.crossdock.core.engine.replication;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The client sessions of the Raft paper: what a shard in a cluster stores about its callers, so that its next leader
 * carries out no command twice, and accepts none from a retired incarnation. A caller is one loop of one incarnation,
 * and numbers its commands.
 */
public final class ClientSessions {
    /**
     * A caller's commands up to {@code done} were carried out, except for those that were refused.
     *
     * @param answered the caller has the answers up to here, and will not send those again
     */
    public record Progress(long caller, long done, long answered, NavigableMap<Long, Refusal> refused) {
        public void write(ByteBuf out) {
            Binary.writeNumber(out, caller);
            Binary.writeNumber(out, done);
            Binary.writeNumber(out, answered);
            Binary.writeAll(out, refused.entrySet(), refusal -> {
                Binary.writeNumber(out, refusal.getKey());
                Binary.writeText(out, refusal.getValue().reason().name());
                Binary.writeText(out, refusal.getValue().detail());
            });
        }

        public static Progress read(ByteBuf in) {
            Progress progress =
                    new Progress(Binary.readNumber(in), Binary.readNumber(in), Binary.readNumber(in), new TreeMap<>());
            Binary.repeat(
                    in,
                    () -> progress.refused.put(
                            Binary.readNumber(in),
                            new Refusal(Reason.valueOf(Binary.readText(in)), Binary.readText(in))));
            return progress;
        }
    }

    private final Map<Long, Progress> byId = new HashMap<>();

    LiveIncarnations liveIncarnations = LiveIncarnations.EMPTY;

    /** The version of the catalog that the shard's records rely on. A node may lead only once it has that version. */
    public long catalogVersion;

    @Nullable
    Progress get(long caller) {
        return byId.get(caller);
    }

    /** The newest incarnation that has stored something here, or that the shard has been told of. */
    public long newestIncarnation() {
        return byId.keySet().stream()
                .mapToLong(caller -> caller >>> LiveIncarnations.ID_BITS)
                .reduce(liveIncarnations.newest(), Math::max);
    }

    public void apply(SessionChange change) {
        if (change instanceof SessionChange.Called called) {
            record(called);
        } else if (change instanceof SessionChange.Retired retired) {
            liveIncarnations = liveIncarnations.merge(retired.liveIncarnations());
            byId.keySet().removeIf(liveIncarnations::madeByRetired);
        }
    }

    private void record(SessionChange.Called called) {
        catalogVersion = Math.max(catalogVersion, called.catalogVersion());
        for (Progress next : called.progress()) {
            Progress earlier = byId.get(next.caller());
            NavigableMap<Long, Refusal> refused = earlier == null ? new TreeMap<>() : earlier.refused();
            refused.putAll(next.refused());
            refused.headMap(next.answered(), true).clear();
            byId.put(next.caller(), new Progress(next.caller(), next.done(), next.answered(), refused));
        }
    }

    public void write(ByteBuf out) {
        new SessionChange.Called(catalogVersion, List.copyOf(byId.values())).write(out);
        liveIncarnations.write(out);
    }

    public void read(ByteBuf in) {
        apply(SessionChange.read(in));
        liveIncarnations = LiveIncarnations.read(in);
    }
}
