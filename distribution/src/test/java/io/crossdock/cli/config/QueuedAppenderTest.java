package io.crossdock.cli.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.util.LogbackMDCAdapter;
import ch.qos.logback.core.read.ListAppender;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class QueuedAppenderTest {
    @Test
    void linesThatFindNoRoomAreCountedWhereTheyAreMissing() {
        CompletableFuture<Void> stalled = new CompletableFuture<>();
        CompletableFuture<Void> resumed = new CompletableFuture<>();
        ListAppender<ILoggingEvent> written = new ListAppender<>() {
            @Override
            protected void append(ILoggingEvent event) {
                stalled.complete(null);
                resumed.join();
                super.append(event);
            }
        };
        written.start();
        LoggerContext context = new LoggerContext();
        context.setMDCAdapter(new LogbackMDCAdapter());
        QueuedAppender queued = QueuedAppender.before(written, context);
        Logger log = context.getLogger("test");
        log.addAppender(queued);

        log.info("first");
        stalled.join();
        for (int i = 0; i < QueuedAppender.CAPACITY + 7; i++) {
            log.info("middle");
        }
        resumed.complete(null);
        await().until(() -> queued.getNumberOfElementsInQueue() == 0);
        log.info("last");
        queued.stop();

        assertThat(written.list)
                .extracting(ILoggingEvent::getFormattedMessage)
                .hasSize(QueuedAppender.CAPACITY + 3)
                .startsWith("first", "middle")
                .endsWith("middle", "7 lines are missing here: the log was not written as fast as they came", "last");
    }
}
