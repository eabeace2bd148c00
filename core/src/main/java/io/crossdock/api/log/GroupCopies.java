package io.crossdock.api.log;

import io.crossdock.api.LogRecord;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The annotations by which a message in a shared group's queue names the record that it is a copy of. */
public final class GroupCopies {
    public static final String PARTITION = "logPartition";
    private static final String OFFSET = "logOffset";

    private GroupCopies() {}

    public static List<Property> place(LogRecord record) {
        return List.of(new Property(PARTITION, record.partition()), new Property(OFFSET, record.offset()));
    }

    /** Null for a message that reached the queue in another way, as by an operator's move. */
    public static @Nullable LogRecord recordOf(Message copy) {
        int partition = -1;
        long offset = -1;
        for (Property added : copy.annotations()) {
            if (added.value() instanceof Integer index && added.name().equals(PARTITION)) {
                partition = index;
            } else if (added.value() instanceof Long number && added.name().equals(OFFSET)) {
                offset = number;
            }
        }
        return partition < 0 || offset < 0 ? null : new LogRecord(partition, offset, copy, false);
    }
}
