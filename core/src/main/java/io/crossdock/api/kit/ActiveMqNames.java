package io.crossdock.api.kit;

import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Queues;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.vertx.core.Future;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The names that mean more than a queue to ActiveMQ, which serves them alike over OpenWire and AMQP 1.0. */
public final class ActiveMqNames {
    public static final String DEAD_LETTERS = "ActiveMQ.DLQ";

    private static final Pattern VIRTUAL = Pattern.compile("Consumer\\.[^.*>]+\\.(VirtualTopic\\..+)");

    private ActiveMqNames() {}

    /** Here {@code >} also matches no level at all. */
    public static TopicFilter filter(String name) {
        return JmsNames.filter(name, level -> switch (level) {
            case "*" -> TopicFilter.Level.ONE;
            case ">" -> TopicFilter.Level.ZERO_OR_MORE;
            default -> TopicFilter.Level.literal(level);
        });
    }

    /** Whether the name belongs to one of ActiveMQ's plug-ins, such as statistics. */
    public static boolean isService(String name) {
        return name.startsWith("ActiveMQ.Statistics.") || name.equals("ActiveMQ.Scheduler.Management");
    }

    /** {@code ActiveMQ.DLQ} is the default dead-letter queue, unless there is such a queue. */
    public static String queue(String name, Queues queues) {
        return name.equals(DEAD_LETTERS) && queues.find(name) == null
                ? QueueSettings.DEAD_LETTER_QUEUE.defaultValue()
                : name;
    }

    /** For a queue such as {@code orders.*}, a test of queue names; null for a queue without wildcards. */
    public static @Nullable Predicate<String> queuePattern(String queue) {
        if (queue.indexOf('*') < 0 && queue.indexOf('>') < 0) {
            return null;
        }
        TopicFilter pattern = filter(queue);
        return pattern.hasWildcards()
                ? name ->
                        !name.startsWith(QueueSpec.RESERVED_PREFIX) && pattern.matches(Topic.of(name.replace('.', '/')))
                : null;
    }

    /** Whether it is like {@code Consumer.A.VirtualTopic.X}, in which X may have wildcards. */
    public static boolean isVirtualTopicQueue(String queue) {
        return VIRTUAL.matcher(queue).matches();
    }

    /** Subscribes such a queue to its topics, unless that has been done. Any other queue is left alone. */
    public static Future<Void> bindVirtualTopic(String queue, Queues queues) {
        Matcher virtual = VIRTUAL.matcher(queue);
        if (!virtual.matches()) {
            return Future.succeededFuture();
        }
        TopicFilter topics = filter(virtual.group(1));
        QueueSpec spec = queues.find(queue);
        return spec != null
                        && spec.subscriptions().stream()
                                .anyMatch(known -> known.filter().equals(topics))
                ? Future.succeededFuture()
                : queues.subscribe(queue, Subscription.of(topics), false).mapEmpty();
    }
}
