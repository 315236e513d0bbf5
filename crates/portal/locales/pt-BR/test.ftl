## A test event

test-title = Enviar um teste
test-lead = Um evento de exemplo, assinado. Não tem novas tentativas, e sai mesmo com o destino pausado.
send-test = Enviar teste
test-waiting = Enviado. Aguardando a resposta…
test-passed = Funcionou.
test-failed = O teste falhou.
