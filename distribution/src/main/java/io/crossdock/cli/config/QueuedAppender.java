package io.crossdock.cli.config;

import ch.qos.logback.classic.AsyncAppender;
import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.LoggingEvent;
import ch.qos.logback.core.Appender;

/**
 * Writes on a thread of its own, so that a full pipe or a slow disk stalls no event loop. Lines that find the queue full are
 * counted, and the next line that fits is preceded by their number.
 */
final class QueuedAppender extends AsyncAppender {
    static final int CAPACITY = 16_384;

    private static final int FLUSH_MILLIS = 3000;

    private final LoggerContext loggers;
    private long dropped;

    private QueuedAppender(LoggerContext loggers) {
        this.loggers = loggers;
    }

    static QueuedAppender before(Appender<ILoggingEvent> target, LoggerContext loggers) {
        QueuedAppender queued = new QueuedAppender(loggers);
        queued.setContext(loggers);
        queued.setQueueSize(CAPACITY);
        queued.setDiscardingThreshold(0);
        queued.setNeverBlock(true);
        queued.setMaxFlushTime(FLUSH_MILLIS);
        queued.addAppender(target);
        queued.start();
        return queued;
    }

    @Override
    protected synchronized void append(ILoggingEvent event) {
        if (getRemainingCapacity() < (dropped == 0 ? 1 : 2)) {
            dropped++;
            return;
        }
        if (dropped > 0) {
            String gap = dropped + " lines are missing here: the log was not written as fast as they came";
            super.append(new LoggingEvent(
                    Logging.class.getName(), loggers.getLogger(Logging.class), Level.WARN, gap, null, null));
            dropped = 0;
        }
        super.append(event);
    }
}
