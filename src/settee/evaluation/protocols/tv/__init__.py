from settee.evaluation.protocols.tv.protocol import TVProtocol as TVProtocol
