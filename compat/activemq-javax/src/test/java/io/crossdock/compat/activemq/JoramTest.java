package io.crossdock.compat.activemq;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.runner.JUnitCore;
import org.junit.runner.Result;

/** All of JORAM's JMS 1.1 conformance tests. They mostly wait, so their classes run at the same time. */
class JoramTest {
    private static final List<String> CLASSES = List.of(
            "connection.ConnectionTest",
            "connection.TopicConnectionTest",
            "message.headers.MessageHeaderTest",
            "message.MessageBodyTest",
            "message.MessageDefaultTest",
            "message.MessageTypeTest",
            "message.properties.JMSXPropertyTest",
            "message.properties.MessagePropertyConversionTest",
            "message.properties.MessagePropertyTest",
            "queue.QueueBrowserTest",
            "queue.TemporaryQueueTest",
            "selector.SelectorSyntaxTest",
            "selector.SelectorTest",
            "session.QueueSessionTest",
            "session.SessionTest",
            "session.TopicSessionTest",
            "session.UnifiedSessionTest",
            "topic.TemporaryTopicTest");

    @Test
    void allPassButTheOneThatTheClientDecides() throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(4);
        List<CompletableFuture<Result>> runs = new ArrayList<>();
        for (String name : CLASSES) {
            Class<?> tests = Class.forName("org.objectweb.jtests.jms.conform." + name);
            runs.add(CompletableFuture.supplyAsync(() -> new JUnitCore().run(tests), threads));
        }
        threads.shutdown();
        List<Result> results = runs.stream().map(CompletableFuture::join).toList();

        assertThat(results.stream().mapToInt(Result::getRunCount).sum()).isEqualTo(196);
        assertThat(results.stream().flatMap(result -> result.getFailures().stream()))
                .singleElement()
                .satisfies(failure -> assertThat(failure.toString()).startsWith("XXX"));
    }
}
