/** MQTT 3.1, 3.1.1 and 5. Section numbers in this module's comments are those of MQTT 5.0. */
@NullMarked
package io.crossdock.mqtt;

import org.jspecify.annotations.NullMarked;
