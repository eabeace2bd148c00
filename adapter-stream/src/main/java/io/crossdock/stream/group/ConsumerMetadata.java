package io.crossdock.stream.group;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Assignment;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Subscription;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.utils.Utils;

/** Reads and writes the subscriptions and assignments that classic consumers put in their otherwise opaque bytes. */
final class ConsumerMetadata {
    private ConsumerMetadata() {}

    /** All of a member's protocols have the same topics and partitions, so this reads the first. */
    static Subscription subscription(Member member) {
        return parse(() -> ConsumerProtocol.deserializeSubscription(first(member)));
    }

    /** Throws if a custom assignor, such as that of Kafka Streams, has added data that the broker could not keep up. */
    static List<TopicPartition> assigned(Member member) {
        if (member.assignment.length == 0) {
            return List.of();
        }
        Assignment assignment = parse(() -> ConsumerProtocol.deserializeAssignment(ByteBuffer.wrap(member.assignment)));
        if (assignment.userData() != null && assignment.userData().hasRemaining()) {
            throw Errors.INCONSISTENT_GROUP_PROTOCOL.exception("a member uses an assignor with data of its own");
        }
        return assignment.partitions();
    }

    static byte[] assignment(ModernGroup group, ModernMember member) {
        List<TopicPartition> partitions = new ArrayList<>();
        group.byTopic(member.assigned())
                .forEach((topic, indexes) ->
                        indexes.forEach(index -> partitions.add(new TopicPartition(topic.name(), index))));
        short version = member.classic == null ? 0 : first(member.classic).getShort();
        return Utils.toArray(ConsumerProtocol.serializeAssignment(new Assignment(partitions), version));
    }

    static ByteBuffer subscriptionOf(ModernMember member) {
        return ConsumerProtocol.serializeSubscription(
                new Subscription(member.subscription().distinct().sorted().toList()));
    }

    private static ByteBuffer first(Member member) {
        return member.protocols.values().iterator().next().duplicate();
    }

    private static <T> T parse(Supplier<T> parser) {
        try {
            return parser.get();
        } catch (RuntimeException malformed) {
            throw Errors.INCONSISTENT_GROUP_PROTOCOL.exception("a member's metadata is not that of a consumer");
        }
    }
}
