package io.crossdock.cli.server;

import io.crossdock.cli.config.Logging;
import io.crossdock.cli.shell.Shell;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.demo.Bakery;
import io.crossdock.embed.Crossdock;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs a broker on a throw-away folder with the bakery's clients, until it is told to stop. */
@Command(name = "demo", description = "Run a throw-away broker with a small bakery chain on real clients.")
public final class Demo implements Runnable {
    private final Shell shell;

    @Option(names = "--port-offset", paramLabel = "N", description = "Add this to every port.")
    String portOffset = "0";

    @Option(names = "--free-ports", description = "Take any ports that are free.")
    boolean freePorts;

    public Demo(Shell shell) {
        this.shell = shell;
    }

    @Override
    public void run() {
        Logging.quieten("org.apache.kafka", "org.apache.activemq");
        StopSignal stop = StopSignal.install();
        Crossdock.Builder builder = Crossdock.builder()
                .set(BrokerSettings.FREE_PORTS.key(), freePorts)
                .set(BrokerSettings.PORT_OFFSET.key(), portOffset);
        try (Crossdock broker = Bakery.declare(builder).start();
                Bakery unused = new Bakery(broker)) {
            String url = broker.httpUrl().endsWith(":8080") ? "" : "  export CROSSDOCK_URL=" + broker.httpUrl() + "\n";
            shell.out().print("""
                    The bakery is open. Its console is at %s/

                    Ovens report over MQTT, tills post over REST, a JMS service works off orders, and a Kafka
                    consumer replays the sales. One oven has a mistyped topic. In another terminal, try:

                    %s  ./crossdock topic unmatched
                      ./crossdock explain topic://%s
                      ./crossdock trace 'bakery/+/orders' --for 10s
                      ./crossdock queue describe oven-alerts

                    Ctrl-C stops it and deletes its data.
                    """.formatted(broker.httpUrl(), url, Bakery.MISTYPED_TOPIC));
            shell.flush();
            stop.requested().join();
        }
    }
}
