package io.crossdock.api.admin;

import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Logs;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Queues;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import java.time.Duration;
import java.util.function.BiPredicate;
import java.util.function.Predicate;

/**
 * A definition replaces the one before it, but leaving a field out never shortens how long messages are kept. These
 * methods add to a new definition those old settings without which it would. Each takes a test for the keys that the
 * new definition states, which includes those that it resets on purpose.
 */
public final class KeptSettings {
    private final Settings old;
    private final Settings inherited;
    private final Predicate<String> stated;
    private Settings result;

    private KeptSettings(Settings next, Settings old, Settings inherited, Predicate<String> stated) {
        this.result = next;
        this.old = old;
        this.inherited = inherited;
        this.stated = stated;
    }

    public static LogSpec of(LogSpec next, Logs logs, Predicate<String> stated) {
        LogSpec old = logs.find(next.name());
        if (old == null) {
            return next;
        }
        KeptSettings kept = new KeptSettings(
                next.settings(), old.settings(), old.isStream() ? Settings.NONE : logs.inherited(next.name()), stated);
        kept.keep(LogSettings.RETENTION, KeptSettings::lastsLonger);
        kept.keep(LogSettings.KEEP_FOREVER, (own, other) -> own);
        kept.keep(LogSettings.RETENTION_BYTES, KeptSettings::isWider);
        kept.keep(LogSettings.RETENTION_BY_RECORD_TIME, (own, other) -> other);
        // Compaction keeps what retention would delete, and deletes what retention would keep.
        kept.keep(LogSettings.COMPACTED, (own, other) -> true);
        kept.keep(LogSettings.EXPIRE_COMPACTED, (own, other) -> other);
        // Without its mark, a queue could take a stream's name and its messages.
        kept.keep(LogSettings.STREAM, (own, other) -> own);
        // A write to a mirror would take an offset that belongs to one of the source's records.
        kept.keep(LogSettings.MIRROR, (own, other) -> true);
        kept.keep(LogSettings.COMPACTION_DELAY, (own, other) -> own.compareTo(other) > 0);
        kept.keep(LogSettings.TOMBSTONE_RETENTION, (own, other) -> own.compareTo(other) > 0);
        return new LogSpec(next.name(), kept.result, next.subscriptions());
    }

    public static QueueSpec of(QueueSpec next, Queues queues, Predicate<String> stated) {
        QueueSpec old = queues.find(next.name());
        if (old == null) {
            return next;
        }
        KeptSettings kept = new KeptSettings(next.settings(), old.settings(), queues.inherited(next.name()), stated);
        kept.keep(QueueSettings.MESSAGE_TTL, KeptSettings::lastsLonger);
        kept.keep(QueueSettings.EXPIRES_AFTER, KeptSettings::lastsLonger);
        kept.keep(QueueSettings.DEAD_LETTER_EXPIRED, (own, other) -> own);
        kept.keep(QueueSettings.DEAD_LETTER_EXPIRED_DURABLE, (own, other) -> own);
        kept.keep(QueueSettings.DEAD_LETTER_REFUSED, (own, other) -> own);
        kept.keep(QueueSettings.DEAD_LETTER_QUEUE, (own, other) -> other.isEmpty());
        kept.keep(QueueSettings.LAST_VALUE, (own, other) -> other);
        kept.keep(QueueSettings.OVERFLOW, (own, other) -> other == QueueSettings.Overflow.DROP_OLDEST);
        if (kept.result.over(kept.inherited).get(QueueSettings.OVERFLOW) == QueueSettings.Overflow.DROP_OLDEST) {
            kept.keep(QueueSettings.MAX_MESSAGES, KeptSettings::isWider);
            kept.keep(QueueSettings.MAX_BYTES, KeptSettings::isWider);
        }
        return next.withSettings(kept.result);
    }

    /** The test takes the old value, and the one that would apply without it. */
    private <T> void keep(Setting<T> setting, BiPredicate<T, T> keepsMore) {
        if (old.has(setting)
                && !stated.test(setting.key())
                && !old.get(setting).equals(inherited.get(setting))
                && keepsMore.test(old.get(setting), inherited.get(setting))) {
            result = result.with(setting, old.get(setting));
        }
    }

    private static boolean lastsLonger(Duration own, Duration other) {
        return isWider(own.toMillis(), other.toMillis());
    }

    /** Zero is no limit. */
    private static boolean isWider(long own, long other) {
        return other != 0 && (own == 0 || own > other);
    }
}
