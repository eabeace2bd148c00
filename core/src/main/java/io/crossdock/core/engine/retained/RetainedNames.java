package io.crossdock.core.engine.retained;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Some topics of one shard that have a retained message, in order.
 *
 * @param sizes the bytes that each one's message takes in the journal
 * @param resume the name from which to go on, or null at the end
 */
public record RetainedNames(
        List<String> topics, List<Integer> sizes, @Nullable String resume) {
    /** The topic as far as its next level after the prefix, with the slash if it goes on below that. */
    public static String branchOf(String prefix, String topic) {
        int slash = topic.indexOf('/', prefix.length());
        return slash < 0 ? topic : topic.substring(0, slash + 1);
    }

    /** The first name that follows this topic, or every topic of this branch. */
    public static String after(String name, boolean isBranch) {
        return isBranch ? name.substring(0, name.length() - 1) + (char) ('/' + 1) : name + '\0';
    }
}
