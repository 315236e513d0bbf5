## Aonde levam os links dos e-mails

mail-pending = Receber alertas de webhooks?
mail-pending-help = Confirme para que <strong>{ $address }</strong> receba um aviso quando um endpoint de webhooks de <bdi>{ $account }</bdi> estiver falhando, se recuperar ou for desativado.
mail-pending-action = Confirmar
mail-confirmed = Os alertas estão ativados
mail-confirmed-help = <strong>{ $address }</strong> recebe alertas de cada endpoint de webhooks de <bdi>{ $account }</bdi> em que está cadastrado.
mail-confirmed-action = Cancelar a inscrição
mail-unsubscribed = Inscrição cancelada
mail-unsubscribed-help = <strong>{ $address }</strong> não recebe alertas sobre os endpoints de webhooks de <bdi>{ $account }</bdi>.
mail-unsubscribed-action = Inscrever-se de novo
mail-unknown = Este link não funciona
mail-unknown-help = Confira se você o copiou inteiro da mensagem. Se sim, a conta não existe mais e não enviará mais nada a você.
mail-recipient = Destinatário, por um link
action-alert-email-confirmation-requested = Confirmação pedida a um e-mail de alertas
action-alert-email-confirmed = E-mail de alertas confirmado
action-alert-email-unsubscribed = Inscrição de um e-mail de alertas cancelada
