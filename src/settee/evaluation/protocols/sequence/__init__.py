from settee.evaluation.protocols.sequence.protocol import SequenceProtocol as SequenceProtocol
