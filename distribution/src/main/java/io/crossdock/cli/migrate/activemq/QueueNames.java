package io.crossdock.cli.migrate.activemq;

import io.crossdock.api.QueueSettings;
import io.crossdock.api.Text;
import io.crossdock.api.kit.ActiveMqNames;
import io.crossdock.cli.migrate.plan.Plan;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Writes ActiveMQ's patterns of queue names as ours. Its {@code *} is one level and ours is any text, so such a pattern
 * becomes the known queues that it matches.
 */
record QueueNames(Plan plan, Set<String> known) {
    /** The name here of one of ActiveMQ's queues. */
    static String local(String queue) {
        return queue.equals(ActiveMqNames.DEAD_LETTERS) ? QueueSettings.DEAD_LETTER_QUEUE.defaultValue() : queue;
    }

    Stream<String> matching(String pattern) {
        Predicate<String> test = ActiveMqNames.queuePattern(pattern);
        return test == null ? Stream.of(pattern) : known.stream().filter(test);
    }

    List<String> patterns(Element entry, String pattern) {
        if (pattern.equals(">")) {
            return List.of("*");
        } else if (pattern.matches("[^*>]+\\.>")) {
            String stem = pattern.substring(0, pattern.length() - 2);
            return List.of(stem, stem + ".*");
        } else if (pattern.matches(".*[*>].*")) {
            plan.differs(
                    entry.place() + ": " + Text.quote(pattern) + " holds only for the queues that it matches today");
        }
        return matching(pattern)
                .filter(name -> !name.contains("*"))
                .map(QueueNames::local)
                .toList();
    }
}
