package io.crossdock.system.crossing;

import io.crossdock.api.Address;
import io.crossdock.api.Topic;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.eclipse.paho.client.mqttv3.MqttClient;
import org.eclipse.paho.client.mqttv3.persist.MemoryPersistence;

/** Eclipse Paho. */
final class Mqtt3Party implements Party {
    private final MqttClient client;

    Mqtt3Party(int port) throws Exception {
        client = new MqttClient("tcp://127.0.0.1:" + port, Stage.unique("paho"), new MemoryPersistence());
        client.connect();
    }

    static String name(Address address) {
        return (address instanceof Topic ? "" : address instanceof Address.Queue ? "$queue/" : "$log/")
                + address.name();
    }

    static String filter(Address address) {
        return name(address) + (address instanceof Address.Log ? ";from=earliest" : "");
    }

    @Override
    public void send(Address to, Parcel parcel) throws Exception {
        client.publish(name(to), parcel.bytesOrEmpty(), 1, false);
    }

    @Override
    public Inbox receive(Address from) throws Exception {
        BlockingQueue<Parcel> arrived = new LinkedBlockingQueue<>();
        client.subscribe(filter(from), 1, (topic, message) -> {
            Parcel parcel = new Parcel(message.getPayload());
            parcel.topic = Topic.of(topic);
            arrived.add(parcel);
        });
        return Inbox.of(arrived, () -> client.unsubscribe(filter(from)));
    }

    @Override
    public void close() throws Exception {
        client.disconnect(0);
        client.close();
    }
}
