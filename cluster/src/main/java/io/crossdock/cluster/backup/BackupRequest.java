package io.crossdock.cluster.backup;

import io.crossdock.api.Refusal;
import io.crossdock.cluster.codec.Codec;
import io.crossdock.cluster.codec.Types;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the node that takes a backup, or feeds a standby, asks of a node that leads some shards. Each of the two asks in this order. */
public sealed interface BackupRequest<T> {
    Codec CODEC = Codec.of(new Types()
            .add(20, Hold.class, in -> new Hold(in.get(), in.get()), Hold::id, Hold::shards)
            .add(21, Release.class, in -> new Release(in.get()), Release::id)
            .add(
                    22,
                    Read.class,
                    in -> new Read(in.get(), in.get(), in.get(), in.get()),
                    Read::id,
                    Read::path,
                    Read::offset,
                    Read::length)
            .add(23, Keep.class, in -> new Keep(in.get()), Keep::id)
            .add(24, Close.class, in -> new Close(in.get()), Close::id)
            .add(
                    26,
                    Pause.class,
                    in -> new Pause(in.get(), in.get(), in.get()),
                    Pause::id,
                    Pause::positions,
                    Pause::onlyKeep)
            .add(
                    27,
                    Paused.class,
                    in -> new Paused(in.get(), in.get(), in.get()),
                    Paused::position,
                    Paused::messagesBehind,
                    Paused::catalogVersion)
            .add(28, Resume.class, in -> new Resume(in.get()), Resume::id)
            .add(
                    29,
                    ReadJournal.class,
                    in -> new ReadJournal(in.get(), in.get(), in.get(), in.get()),
                    ReadJournal::id,
                    ReadJournal::shard,
                    ReadJournal::fromPosition,
                    ReadJournal::toPosition)
            .add(30, HasStoodDown.class, in -> new HasStoodDown(in.get()), HasStoodDown::id)
            .add(25, Reply.class, in -> new Reply(in.get(), in.get()), Reply::value, Reply::refusal));

    /** Names one attempt at one backup. */
    String id();

    /** Stops the shards' writes, and opens their files. The answer has the files' sizes by path. */
    record Hold(String id, Set<Integer> shards) implements BackupRequest<Map<String, Long>> {}

    /** Lets the writes go on. It is refused unless they have been held until now, by the shards' true leader. */
    record Release(String id) implements BackupRequest<Boolean> {}

    record Read(String id, String path, long offset, int length) implements BackupRequest<byte[]> {}

    /** Says that the files are still wanted. */
    record Keep(String id) implements BackupRequest<Boolean> {}

    record Close(String id) implements BackupRequest<Boolean> {}

    /** Begins a cut for a standby that has these positions, by shard. With {@code onlyKeep} it pauses nothing. */
    record Pause(String id, Map<Integer, Long> positions, boolean onlyKeep)
            implements BackupRequest<Map<Integer, Paused>> {}

    /** Where a shard's journal ends, and the version of the definitions that it relies on. */
    record Paused(long position, long messagesBehind, long catalogVersion) {}

    /** Ends the pause. It is refused unless that has lasted until now, on the shards' true leader. */
    record Resume(String id) implements BackupRequest<Boolean> {}

    record ReadJournal(String id, int shard, long fromPosition, long toPosition) implements BackupRequest<byte[]> {}

    record HasStoodDown(String id) implements BackupRequest<Boolean> {}

    /** The answer to any request: a value or a refusal. */
    record Reply(@Nullable Object value, @Nullable Refusal refusal) {}
}
