package io.crossdock.api.admin;

import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import java.util.Set;

/**
 * Settings for whatever has a matching name, now or later. Of the policies that match, only the one with the highest priority
 * acts, and beside it the highest operator's policy.
 *
 * @param operator whether it is an operator's policy, which only tightens limits
 * @param queues values of {@link QueueSettings}
 * @param streams values of {@link LogSettings}
 * @param alternate the alternate of the exchanges that name none; empty for none
 * @param attribute an adapter's own record of how it was written, which core only keeps
 */
public record PolicySpec(
        String name,
        boolean operator,
        NameExpression pattern,
        Set<Target> targets,
        int priority,
        Settings queues,
        Settings streams,
        String alternate,
        String attribute) {
    /** What a policy can act on. */
    public enum Target {
        /** A queue that was defined without a queue for its dead letters. */
        CLASSIC_QUEUE,
        OTHER_QUEUE,
        STREAM,
        EXCHANGE;

        public static Target of(QueueSpec queue) {
            return queue.settings().get(QueueSettings.DEAD_LETTER_QUEUE).isEmpty() ? CLASSIC_QUEUE : OTHER_QUEUE;
        }
    }

    public PolicySpec {
        if (name.isEmpty() || name.length() > 255 || !Text.printable(name).equals(name)) {
            throw Refusal.invalid("the policy name " + Text.quote(name) + " must have 1 to 255 printable characters");
        }
        targets = Set.copyOf(targets);
    }
}
