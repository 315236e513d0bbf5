## What a form did

done-created = O destino está pronto. Guarde o segredo, adicione a verificação ao seu sistema e envie um teste.
done-created-unsigned = O destino está pronto. Envie um teste.
done-saved = Salvo. A alteração vale a partir da próxima tentativa.
done-resumed = Retomado. As entregas retidas já estão saindo.
done-not-flowing = O destino está ativo de novo, mas as entregas continuam retidas, pelo motivo abaixo.
done-endpoint-deleted = O destino foi excluído.
done-rotated = O segredo foi trocado. Instale o novo no seu sistema.
done-overlap-ended = O segredo antigo não assina mais.
done-resent = Reenvio solicitado. A tentativa aparece abaixo.
done-canceled = A entrega foi cancelada.
done-connection-deleted = A conexão foi excluída.
done-requeued = Devolvido à entrada. Uma mensagem que continuar com erro volta para cá.
done-not-requeued = Nada foi reenfileirado: a mensagem não existe mais, ou a origem dela saiu das configurações.
done-discarded = Descartado.
done-not-discarded = Nada foi descartado: a mensagem já não existia.
done-signed-out = Você saiu
done-recovering = Iniciado. O progresso aparece em Reenvios recentes.
done-challenged = Um novo desafio foi solicitado.
done-retracting = A retirada foi iniciada.
done-account-saved = Salvo.
done-key-revoked = A chave foi revogada.
done-tenant-deleted = O cliente foi excluído. O histórico dele está sendo removido.
done-created-unverified = O destino foi criado. Ele passa a receber eventos quando a URL responder ao nosso desafio.
done-created-pull = O destino está pronto. Gere um token para o seu programa e guarde o segredo.
