package io.crossdock.compat.activemq;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.runner.JUnitCore;
import org.junit.runner.Result;

/** All of JORAM's JMS 1.1 conformance tests. */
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
        List<Class<?>> classes = new ArrayList<>();
        for (String name : CLASSES) {
            classes.add(Class.forName("org.objectweb.jtests.jms.conform." + name));
        }

        Result result = new JUnitCore().run(classes.toArray(Class<?>[]::new));

        assertThat(result.getRunCount()).isEqualTo(196);
        // The client accepts a list as a property's value, before any broker is asked.
        assertThat(result.getFailures()).singleElement().satisfies(failure -> {
            assertThat(failure.getDescription().getMethodName()).isEqualTo("testSetObjectProperty_2");
            assertThat(failure.getMessage()).contains("must throw a JMS MessageFormatException");
        });
    }
}
