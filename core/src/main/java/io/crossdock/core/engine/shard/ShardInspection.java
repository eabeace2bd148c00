package io.crossdock.core.engine.shard;

import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.journal.JournalDamage;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.log.store.LogDamage;
import io.crossdock.core.engine.loop.TurnLoop;
import io.netty.buffer.ByteBuf;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Opens one shard of a stopped node, to read all that it holds. It blocks. */
public final class ShardInspection implements Closeable {
    private final Shard shard;

    public ShardInspection(int index, TurnLoop loop, Storage storage) {
        shard = new Shard(index, loop, storage);
    }

    /** Replays the journal as a start does. Returns the damage that stops that, or null. */
    public @Nullable Corruption recover() throws IOException {
        try {
            shard.recover();
            return null;
        } catch (Corruption damage) {
            return damage.path().startsWith(shard.files.folder() + "/") ? null : damage;
        }
    }

    public void checkDefined(long lastId) throws Corruption {
        shard.checkDefined(lastId);
    }

    public JournalDamage journal(long salt) {
        return new JournalDamage(shard.storage.disk(), shard.folder, shard.journal.regionBits(), salt);
    }

    public JournalRecord decode(ByteBuf payload) {
        return shard.state.decode(payload);
    }

    public List<String> damagedMessages() {
        return JournalDamage.checkLive(shard.journal, shard.state);
    }

    public List<LogDamage> damagedLogs() throws IOException {
        return LogDamage.find(shard.state.logs, shard.files);
    }

    @Override
    public void close() throws IOException {
        shard.close();
    }
}
