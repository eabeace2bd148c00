package io.crossdock.core.engine.catalog;

import io.crossdock.api.HomeTopic;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Settings;

/**
 * Migrates the streams of a release that stored no mark on them. Only an AMQP client's declare of a stream gave a log both that
 * protocol's owner and {@code homeTopic: off}. Every node marks them alike as it reads its definitions, and its next checkpoint stores that.
 */
final class UnmarkedStreams {
    private UnmarkedStreams() {}

    static LogSpec mark(LogDefinition log) {
        Settings settings = log.stated().settings();
        boolean unmarked = !settings.has(LogSettings.STREAM)
                && log.owner().protocol().equals("amqp")
                && settings.get(LogSettings.HOME_TOPIC) == HomeTopic.OFF;
        return unmarked ? log.stated().with(LogSettings.STREAM, true) : log.stated();
    }
}
