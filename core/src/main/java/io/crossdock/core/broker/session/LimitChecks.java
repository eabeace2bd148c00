package io.crossdock.core.broker.session;

import io.crossdock.api.Address;
import io.crossdock.api.Content;
import io.crossdock.api.Limits;
import io.crossdock.api.LogQuery;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Values;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.selector.Selector;
import io.netty.buffer.ByteBufUtil;
import org.jspecify.annotations.Nullable;

/** The limits on what clients send. Each refusal names its setting. */
public record LimitChecks(Limits limits, long transactionBytes) {
    public void message(Message message) {
        int sizeBytes = message.sizeBytes();
        if (message.format() == null) {
            Content content = message.sentContent();
            int propertiesBytes = content.propertiesSizeBytes();
            // The body alone counts, so that a client can send exactly as much as the setting says.
            sizeBytes -= propertiesBytes;
            within(propertiesBytes, limits.propertiesBytes(), "the properties", "limits.propertiesSize");
            for (int i = 0; i < content.properties().size(); i++) {
                int depth = Values.depth(content.properties().get(i).value());
                within(depth, limits.propertiesDepth(), "a property's nesting", "limits.propertiesDepth");
            }
            if (!(content.value() instanceof byte[])) {
                int depth = Values.depth(content.value());
                within(depth, limits.propertiesDepth(), "the body's nesting", "limits.propertiesDepth");
            }
        }
        within(sizeBytes, limits.messageBytes(), "the message", "limits.messageSize");
        byte[] key = message.key();
        within(key == null ? 0 : key.length, limits.propertiesBytes(), "the key", "limits.propertiesSize");
        String duplicateId = message.duplicateId();
        int idLength = duplicateId == null ? 0 : duplicateId.length();
        within(idLength, limits.propertiesBytes(), "the message id", "limits.propertiesSize");
    }

    public void address(Address address) {
        if (address instanceof Topic topic) {
            within(topic.utf8().length, limits.topicBytes(), "the topic", "limits.topicSize");
            if (topic.utf8().length >= limits.topicLevels()) {
                int levels = topic.levels().length;
                within(levels, limits.topicLevels(), "the topic's number of levels", "limits.topicLevels");
            }
        } else if (address instanceof Address.Exchange exchange) {
            long sizeBytes = exchange.otherKeys().stream()
                    .mapToLong(ByteBufUtil::utf8Bytes)
                    .sum();
            sizeBytes += (long) ByteBufUtil.utf8Bytes(exchange.name()) + ByteBufUtil.utf8Bytes(exchange.key());
            within(sizeBytes, limits.topicBytes(), "the name and key", "limits.topicSize");
            if (exchange.key().length() >= limits.topicLevels()) {
                long words = exchange.key().chars().filter(c -> c == '.').count() + 1;
                within(words, limits.topicLevels(), "the key's number of words", "limits.topicLevels");
            }
        } else {
            within(ByteBufUtil.utf8Bytes(address.name()), limits.topicBytes(), "the name", "limits.topicSize");
        }
    }

    public void filter(TopicFilter filter) {
        within(filter.levels().size(), limits.topicLevels(), "the filter's number of levels", "limits.topicLevels");
        int sizeBytes = filter.levels().stream()
                        .mapToInt(level -> ByteBufUtil.utf8Bytes(level.text()) + 1)
                        .sum()
                - 1;
        within(sizeBytes, limits.topicBytes(), "the filter", "limits.topicSize");
    }

    public void selector(@Nullable String selector) {
        Selector.parse(selector, limits);
    }

    public void query(LogDefinition log, LogQuery query, int lowestPartition) {
        selector(query.selector());
        if (query.filter() != null) {
            filter(query.filter());
        }
        if (query.partition() < lowestPartition || query.partition() >= log.partitions()) {
            throw Refusal.notFound(
                    "the log " + Text.quote(log.name()) + " has partitions 0 to " + (log.partitions() - 1));
        }
    }

    public void transaction(long sizeBytes) {
        within(sizeBytes, transactionBytes, "the transaction", "limits.transactionSize");
    }

    /** A transaction is written at once, so its copies cannot be made in rounds. */
    public void copiesForLogs(long sizeBytes) {
        within(sizeBytes, transactionBytes, "the size of the copies for further logs", "limits.transactionSize");
    }

    public void openTransactions(long sizeBytes) {
        String what = "the sum of this connection's open transactions";
        within(sizeBytes, 2 * transactionBytes, what, "twice limits.transactionSize");
    }

    private static void within(long value, long limit, String what, String setting) {
        if (value > limit) {
            throw Refusal.tooLarge(what + " (" + value + ") is over " + setting + " (" + limit + ")");
        }
    }
}
