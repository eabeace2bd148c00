package io.crossdock.compat.artemis;

import io.crossdock.api.Settings;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.server.Broker;
import org.junit.AfterClass;
import org.junit.BeforeClass;
import org.junit.ClassRule;
import org.junit.rules.TemporaryFolder;
import org.junit.runner.RunWith;
import org.junit.runners.Suite;
import org.objectweb.jtests.jms.conform.connection.ConnectionTest;
import org.objectweb.jtests.jms.conform.connection.TopicConnectionTest;
import org.objectweb.jtests.jms.conform.message.MessageBodyTest;
import org.objectweb.jtests.jms.conform.message.MessageDefaultTest;
import org.objectweb.jtests.jms.conform.message.MessageTypeTest;
import org.objectweb.jtests.jms.conform.message.headers.MessageHeaderTest;
import org.objectweb.jtests.jms.conform.message.properties.JMSXPropertyTest;
import org.objectweb.jtests.jms.conform.message.properties.MessagePropertyConversionTest;
import org.objectweb.jtests.jms.conform.message.properties.MessagePropertyTest;
import org.objectweb.jtests.jms.conform.queue.QueueBrowserTest;
import org.objectweb.jtests.jms.conform.queue.TemporaryQueueTest;
import org.objectweb.jtests.jms.conform.selector.SelectorSyntaxTest;
import org.objectweb.jtests.jms.conform.selector.SelectorTest;
import org.objectweb.jtests.jms.conform.session.QueueSessionTest;
import org.objectweb.jtests.jms.conform.session.SessionTest;
import org.objectweb.jtests.jms.conform.session.TopicSessionTest;
import org.objectweb.jtests.jms.conform.session.UnifiedSessionTest;
import org.objectweb.jtests.jms.conform.topic.TemporaryTopicTest;

/** All of JORAM's JMS 1.1 conformance tests, through Artemis's client, against one broker. */
@RunWith(Suite.class)
@Suite.SuiteClasses({
    ConnectionTest.class,
    TopicConnectionTest.class,
    MessageHeaderTest.class,
    MessageBodyTest.class,
    MessageDefaultTest.class,
    MessageTypeTest.class,
    JMSXPropertyTest.class,
    MessagePropertyConversionTest.class,
    MessagePropertyTest.class,
    QueueBrowserTest.class,
    TemporaryQueueTest.class,
    SelectorSyntaxTest.class,
    SelectorTest.class,
    QueueSessionTest.class,
    SessionTest.class,
    TopicSessionTest.class,
    UnifiedSessionTest.class,
    TemporaryTopicTest.class
})
public class JoramTest {
    @ClassRule
    public static final TemporaryFolder DATA = new TemporaryFolder();

    static Broker broker;

    @BeforeClass
    public static void startBroker() {
        broker = Broker.start(Settings.NONE
                .with(BrokerSettings.DATA, DATA.getRoot().toString())
                .with(BrokerSettings.FREE_PORTS, true)
                .with(BrokerSettings.RESERVE, 0L));
    }

    @AfterClass
    public static void stopBroker() {
        broker.close();
    }
}
