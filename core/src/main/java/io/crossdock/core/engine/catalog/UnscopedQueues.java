package io.crossdock.core.engine.catalog;

import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueueSpec.Scope;
import java.util.regex.Pattern;

/**
 * Migrates the queues of a release that stored no scope, and decided from the names that its adapters gave. Every node
 * derives the same scope as it reads its definitions, and its next checkpoint stores that.
 */
final class UnscopedQueues {
    private static final Pattern GENERATED =
            Pattern.compile("(?s)(\\$temp|([\\w-]+\\.)?amq\\.(gen-|rabbitmq\\.reply-to\\.)).*");

    private UnscopedQueues() {}

    static Scope scopeOf(QueueSpec queue) {
        String name = queue.name();
        if (queue.kind() == QueueSpec.Kind.ORDINARY) {
            return Scope.PLAIN;
        } else if (name.startsWith("$reply/")) {
            return Scope.REPLY;
        } else if (queue.kind() == QueueSpec.Kind.TEMPORARY) {
            Scope generated = name.startsWith("$temp-topic-") ? Scope.TEMPORARY_TOPIC : Scope.GENERATED;
            return GENERATED.matcher(name).matches() ? generated : Scope.PLAIN;
        } else if (name.startsWith("$share/") || name.startsWith("$jms/durable//")) {
            return Scope.SHARED;
        } else if (name.startsWith("$jms/shared//")) {
            return Scope.SHARED_TRANSIENT;
        } else if (name.startsWith("$log/")) {
            return Scope.LOG_GROUP;
        }
        return name.startsWith("$jms/durable/") || name.startsWith("$bridge/") ? Scope.DURABLE : Scope.PLAIN;
    }
}
