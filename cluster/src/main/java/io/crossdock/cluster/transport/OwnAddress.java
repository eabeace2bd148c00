package io.crossdock.cluster.transport;

import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.config.ClusterSettings;
import io.crossdock.core.broker.config.StartupFailure;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.List;

/** Where the others reach this node, and what it binds; a proxy or a container may stand between. */
public record OwnAddress(Endpoint address, InetAddress bind, int port) {
    public static OwnAddress find(Settings settings, List<Endpoint> listed) {
        int port = settings.get(ClusterSettings.PORT) + settings.get(BrokerSettings.PORT_OFFSET);
        String given = settings.get(ClusterSettings.ADDRESS);
        String bind = settings.get(ClusterSettings.BIND);
        Endpoint address = given.isEmpty()
                ? among(listed, port, bind.isEmpty() ? settings.get(BrokerSettings.BIND) : bind)
                : Endpoint.parse(given);
        try {
            return new OwnAddress(address, InetAddress.getByName(bind.isEmpty() ? address.host() : bind), port);
        } catch (UnknownHostException e) {
            throw new StartupFailure(
                    "Cannot listen for the cluster: " + Text.printable(String.valueOf(e.getMessage()))
                            + "; set cluster.bind",
                    e);
        }
    }

    private static Endpoint among(List<Endpoint> listed, int port, String bind) {
        List<Endpoint> here = listed.stream()
                .filter(entry -> entry.port() == port && isLocal(entry.host()))
                .toList();
        if (here.size() > 1) {
            here = here.stream().filter(entry -> entry.host().equals(bind)).toList();
        }
        if (here.size() != 1) {
            throw new StartupFailure(
                    "Cannot tell which of --cluster is this node: one must have an address of this machine and the port "
                            + port + ". Check --port-offset, or set cluster.address.");
        }
        return here.get(0);
    }

    private static boolean isLocal(String host) {
        try {
            InetAddress address = InetAddress.getByName(host);
            return address.isLoopbackAddress() || NetworkInterface.getByInetAddress(address) != null;
        } catch (UnknownHostException | SocketException notYet) {
            return false;
        }
    }
}
