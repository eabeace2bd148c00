package io.crossdock.core.engine.queue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.Message;
import io.crossdock.api.MessageId;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.Text;
import io.crossdock.api.admin.QueueReport;
import io.crossdock.core.engine.queue.consumer.AttachedConsumer;
import io.crossdock.core.engine.queue.store.Entry;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a queue's leader knows of its consumers.
 *
 * @param consumers by id, those that hold most first
 * @param parked messages that are known to wait behind a key
 */
public record Inspection(
        QueueStatus status,
        Map<Long, QueueReport.Reader> consumers,
        int omittedConsumers,
        long parked,
        boolean deadLettersFail) {
    private static final int MAX_CONSUMERS = 100;
    private static final int MAX_KEYS_EACH = 5;
    private static final int MAX_KEY_READS = 100;
    private static final int MAX_KEY_READ_BYTES = 4 << 20;
    private static final int MAX_KEY_CHARS = 200;

    /** What one consumer holds, or with no consumer what transactions do. */
    static final class Holding {
        final @Nullable AttachedConsumer consumer;
        final Map<Long, Entry> byKey = new HashMap<>();
        QueueReport.@Nullable Unsettled oldest;
        long oldestId;
        long unsettled;

        Holding(@Nullable AttachedConsumer consumer) {
            this.consumer = consumer;
        }

        void add(long queueId, Entry entry, long ageMillis, int failures, boolean inTransaction) {
            unsettled++;
            if (oldest == null
                    || ageMillis > oldest.ageMillis()
                    || (ageMillis == oldest.ageMillis() && entry.id() < oldestId)) {
                oldestId = entry.id();
                oldest = new QueueReport.Unsettled(
                        new MessageId(queueId, oldestId).toString(), ageMillis, failures, inTransaction);
            }
            if (entry.keyHash() != 0) {
                byKey.putIfAbsent(entry.keyHash(), entry);
            }
        }
    }

    private record Key(long consumerId, Entry entry, int waiting) {}

    static Future<Inspection> of(QueueLeader queue) {
        Map<Long, Holding> all = new LinkedHashMap<>();
        queue.consumers.all().forEach(consumer -> all.put(consumer.id, new Holding(consumer)));
        queue.leases.survey(all);
        Map<Long, QueueReport.Reader> readers = new LinkedHashMap<>();
        Map<Long, List<QueueReport.HeldKey>> heldKeys = new HashMap<>();
        List<Key> keys = new ArrayList<>();
        all.entrySet().stream()
                .sorted(Comparator.comparingLong(each -> -each.getValue().unsettled))
                .limit(MAX_CONSUMERS)
                .forEach(each -> {
                    List<QueueReport.HeldKey> held = new ArrayList<>();
                    heldKeys.put(each.getKey(), held);
                    readers.put(each.getKey(), reader(queue, each.getValue(), held));
                    each.getValue().byKey.values().stream()
                            .map(entry -> new Key(each.getKey(), entry, queue.keys.parkedBehind(entry)))
                            .sorted(Comparator.comparingInt(Key::waiting).reversed())
                            .limit(MAX_KEYS_EACH)
                            .forEach(keys::add);
                });
        Inspection inspection = new Inspection(
                queue.status(),
                readers,
                all.size() - readers.size(),
                queue.backlog.parked.size(),
                queue.deadLetters.isFailing());
        // A queue keeps only the hash of a key, so its text is read from the message.
        long[] sizeBytes = {0};
        List<Key> read = keys.stream()
                .limit(MAX_KEY_READS)
                .filter(key -> (sizeBytes[0] += key.entry().record().sizeBytes()) <= MAX_KEY_READ_BYTES)
                .toList();
        if (read.isEmpty()) {
            return Future.succeededFuture(inspection);
        }
        var records = read.stream().map(key -> key.entry().record()).toList();
        return queue.host.store().read(records).map(loaded -> {
            for (int i = 0; i < read.size(); i++) {
                Message message = loaded.get(i).message();
                byte[] key = message == null ? null : message.key();
                if (key != null) {
                    requireNonNull(heldKeys.get(read.get(i).consumerId()))
                            .add(new QueueReport.HeldKey(
                                    printable(key), read.get(i).waiting()));
                }
            }
            return inspection;
        });
    }

    private static QueueReport.Reader reader(QueueLeader queue, Holding holding, List<QueueReport.HeldKey> keys) {
        AttachedConsumer consumer = holding.consumer;
        if (consumer == null) {
            return new QueueReport.Reader(
                    null, QueueReport.State.DETACHED, 0, null, 0, holding.unsettled, holding.oldest, keys);
        }
        QueueReport.State state = queue.consumers.stateOf(consumer);
        return new QueueReport.Reader(
                null,
                state,
                consumer.credit,
                consumer.options.selector(),
                consumer.options.priority(),
                holding.unsettled,
                holding.oldest,
                keys);
    }

    private static String printable(byte[] key) {
        String text = Text.isUtf8(key)
                ? new String(key, UTF_8)
                : "0x" + HexFormat.of().formatHex(key);
        return text.substring(0, Math.min(text.length(), MAX_KEY_CHARS));
    }
}
