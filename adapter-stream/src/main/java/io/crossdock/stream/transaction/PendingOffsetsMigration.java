package io.crossdock.stream.transaction;

import io.crossdock.api.Futures;
import io.crossdock.api.StateStore;
import io.crossdock.stream.codec.Stored;
import io.crossdock.stream.group.CommittedOffset;
import io.crossdock.stream.group.Groups;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * The first release kept an open transaction's offsets with the transaction alone. This notes them as pending in their
 * groups too. The writes come before any that ends the transaction, and change nothing where the notes exist.
 */
public final class PendingOffsetsMigration {
    private PendingOffsetsMigration() {}

    public static void run(StateStore store, Map<String, Map<String, byte[]>> stored) {
        Stored.each(
                stored,
                TransactionalId.PREFIX,
                (id, values) -> Stored.each(values, CommittedOffset.PREFIX, (name, value) -> {
                    String[] fields = name.split("/", 3);
                    TopicPartition partition = new TopicPartition(fields[0], Integer.parseInt(fields[1]));
                    Futures.logFailure(
                            store.write(List.of(Groups.pending(fields[2], partition, id, true))),
                            "note a pending offset");
                }));
    }
}
